import logging
import uuid
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models, transaction
from django.db.models import F, Max, Sum
from django.db.models.functions import Now
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from classifier.core.options import Options
from classifier.model import Model
from ratvec_site.accounts import mail
from ratvec_site.accounts.callers import digest
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs.fields import OptionsField
from ratvec_site.leases import Leased, State

if TYPE_CHECKING:
    from ratvec_site.jobs.models.steps import Chunk, Sample

NAME_LENGTH = 200

logger = logging.getLogger(__name__)


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (Status.QUEUED, Status.RUNNING)
# Nobody sees a job in these two. Its row only says that there are files to clear away.
RECEIVING, DELETED = "receiving", "deleted"


class Lane(models.Model):
    """The jobs of one account, or of one anonymous address. Lanes take turns, and have quotas."""

    key = models.CharField(max_length=64, primary_key=True)
    served_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.key


class VisibleJobs(models.Manager["Job"]):
    def get_queryset(self) -> models.QuerySet["Job"]:
        return super().get_queryset().filter(status__in=Status.values)


class Job(models.Model):
    number = models.BigAutoField(primary_key=True)  # For logs and the admin.
    id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)  # Secret: it is the link.
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="jobs")
    visitor = models.CharField(max_length=32, blank=True, db_index=True)
    shared = models.BooleanField(default=False)
    # The link of those it is shared with. Until sharing is first stopped, that is `id`.
    share_id = models.UUIDField(null=True, unique=True, editable=False)
    lane = models.ForeignKey(Lane, models.PROTECT, related_name="jobs")
    idempotency_key = models.CharField(max_length=64, null=True, unique=True)  # noqa: DJ001 (nulls never clash)
    fingerprint = models.CharField(max_length=64, blank=True)  # Of the request that carried the key.

    model = models.ForeignKey(ModelVersion, models.PROTECT, related_name="jobs")
    # The folder that gave its results. The version moves on to another when it is rebuilt.
    model_key = models.UUIDField(db_index=True, editable=False)
    options = OptionsField(default=Options, editable=False)
    program_version = models.CharField(max_length=40)

    status = models.CharField(max_length=10, choices=Status, db_index=True)
    error = models.TextField(blank=True)
    total = models.PositiveIntegerField(default=0)
    assigned = models.PositiveIntegerField(default=0)
    unassigned = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    done_at_start = models.PositiveIntegerField(default=0)  # A retry keeps what was done.
    table_file = models.CharField(max_length=200, blank=True)
    bytes = models.PositiveBigIntegerField(default=0)  # In storage.

    created_at = models.DateTimeField("submitted", default=timezone.now)
    started_at = models.DateTimeField("started", null=True)
    served_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField("ended", null=True)
    expires_at = models.DateTimeField("expires", null=True, db_index=True)

    # Django adds these.
    owner_id: int | None
    lane_id: str
    chunks: "models.Manager[Chunk]"
    samples: "models.Manager[Sample]"

    opened_by: uuid.UUID | None = None  # The id in the address of the request at hand.

    objects = VisibleJobs()
    with_hidden = models.Manager["Job"]()

    class Meta:
        ordering = ["-number"]

    def __str__(self) -> str:
        return f"Job {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.link_id])

    @property
    def link_id(self) -> uuid.UUID:
        return self.opened_by or self.id

    @property
    def share_url(self) -> str:
        return reverse("job", args=[self.share_id or self.id])

    @property
    def prefix(self) -> str:
        """Its folder in storage, which neither gives the id away nor meets another database's job."""
        return f"jobs/{self.number}-{digest(str(self.id))[:8]}"

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def done(self) -> int:
        return self.assigned + self.unassigned + self.skipped

    @property
    def stage(self) -> str:
        """What is being done to its input, until all of that has been read."""
        if self.total or not self.active:
            return ""
        steps = self.samples.exclude(state=State.DONE).exclude(step="").values_list("step", flat=True)
        doing = steps.first() or "Reading the input"
        done, count = self.samples.filter(state=State.DONE).count(), self.samples.count()
        return f"{doing} ({done:,} of {count:,} samples done)" if count > 1 else doing

    @property
    def share(self) -> float:
        """How far it is, from 0 to 1: first with reading its input, then with classifying it."""
        if self.total:
            return self.done / self.total
        read = self.samples.aggregate(
            part=Sum(F("share") * F("size"), output_field=models.FloatField()), whole=Sum("size")
        )
        return read["part"] / read["whole"] if read["whole"] else float(self.status == Status.FINISHED)

    @property
    def queue_place(self) -> int | None:
        """From 1, among the jobs not yet started. Lanes take turns, so it may start sooner."""
        if self.status != Status.QUEUED:
            return None
        return Job.objects.filter(status=Status.QUEUED, number__lt=self.number).count() + 1

    @property
    def seconds_left(self) -> int | None:
        """At its pace of classifying so far, once it has one."""
        if self.status != Status.RUNNING or not self.started_at or self.done <= self.done_at_start:
            return None
        read_at = self.samples.aggregate(last=Max("beat_at"))["last"] or self.started_at
        elapsed = max((timezone.now() - max(self.started_at, read_at)).total_seconds(), 0)
        return round(elapsed * (self.total - self.done) / (self.done - self.done_at_start))

    def open_model(self) -> Model:
        """The very model that its results refer to, which may be outdated by now."""
        return self.model.open(self.model_key)

    def convictions(self) -> "models.QuerySet[Chunk]":
        return self.chunks.filter(crashes__gte=Leased.MAX_CRASHES)

    @transaction.atomic
    def end(self, status: Status, **fields: Any) -> bool:
        """End the job, unless it has ended already."""
        now = timezone.now()
        expires_at: datetime | None = now + settings.KEEP_JOBS if settings.KEEP_JOBS else None
        still_active = Job.objects.filter(pk=self.pk, status__in=ACTIVE)
        if ended := still_active.update(status=status, ended_at=now, expires_at=expires_at, **fields):
            logger.info("%s", f"{self} {status}. {fields.get('error', '')}".rstrip())
            if mail.available() and self.owner and mail.wanted(self.owner):
                Notice.objects.filter(job=self, state=State.WAITING).delete()  # Of an end before a retry.
                Notice.objects.create(job=self, status=status)
        return bool(ended)


class Notice(Leased):
    """An email in the outbox, written in the transaction that ends its job."""

    MAX_FAILURES = 60  # Two days of trying.

    job = models.ForeignKey(Job, models.CASCADE)
    status = models.CharField(max_length=10, choices=Status)
    key = models.UUIDField(default=uuid.uuid4)
    due_at = models.DateTimeField(db_default=Now())

    job_id: int

    class Meta:
        indexes = [models.Index(fields=["state"])]

    def __str__(self) -> str:
        return f"Job {self.job_id}, email"

    def give_up(self, reason: str) -> None:
        Notice.objects.filter(pk=self.pk).update(state=State.FAILED)


def mark_deleted(**conditions: Any) -> int:
    """Such jobs are gone for their users at once. `operations.purge` clears them away."""
    return Job.with_hidden.filter(**conditions).update(status=DELETED, idempotency_key=None)


@receiver(pre_delete, sender=settings.AUTH_USER_MODEL)
def _delete_jobs_with_their_owner(instance: models.Model, **details: Any) -> None:
    """Without an owner they would open to anyone with the link."""
    mark_deleted(owner=instance.pk)

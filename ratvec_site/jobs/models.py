import logging
import uuid
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Sum
from django.db.models.functions import Now
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from classifier.core.options import Options
from classifier.model import Model
from ratvec_site.accounts.callers import digest
from ratvec_site.catalogue import files
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs.fields import OptionsField
from ratvec_site.leases import Leased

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

    created_at = models.DateTimeField("submitted", default=timezone.now)
    started_at = models.DateTimeField("started", null=True)
    served_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField("ended", null=True)
    expires_at = models.DateTimeField("expires", null=True, db_index=True)

    # Django adds these.
    owner_id: int | None
    lane_id: str
    chunks: "models.Manager[Chunk]"

    objects = VisibleJobs()
    with_hidden = models.Manager["Job"]()

    class Meta:
        ordering = ["-number"]

    def __str__(self) -> str:
        return f"Job {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.id])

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
    def queue_place(self) -> int | None:
        """From 1, among the jobs not yet started. Lanes take turns, so it may start sooner."""
        if self.status != Status.QUEUED:
            return None
        return Job.objects.filter(status=Status.QUEUED, number__lt=self.number).count() + 1

    @property
    def seconds_left(self) -> int | None:
        """At its pace so far, once it has one."""
        if self.status != Status.RUNNING or not self.started_at or self.done <= self.done_at_start:
            return None
        elapsed = max((timezone.now() - self.started_at).total_seconds(), 0)
        return round(elapsed * (self.total - self.done) / (self.done - self.done_at_start))

    @property
    def neighbours(self) -> int:
        return self.options.neighbours

    @property
    def sensitive(self) -> bool:
        return self.options.sensitive

    def open_model(self) -> Model:
        """The very model that its results refer to, which may be outdated by now."""
        return files.open_model(ModelVersion(key=self.model_key).prefix)

    def convictions(self) -> "models.QuerySet[Chunk]":
        return self.chunks.filter(crashes__gte=Chunk.MAX_CRASHES)

    def end(self, status: Status, **fields: Any) -> bool:
        """End the job, unless it has ended already."""
        now = timezone.now()
        expires_at: datetime | None = now + settings.KEEP_JOBS if settings.KEEP_JOBS else None
        still_active = Job.objects.filter(pk=self.pk, status__in=ACTIVE)
        if ended := still_active.update(status=status, ended_at=now, expires_at=expires_at, **fields):
            logger.info("%s", f"{self} {status}. {fields.get('error', '')}".rstrip())
        return bool(ended)


class JobStep(Leased):
    job: "models.ForeignKey[Job, Job]"
    job_id: int

    class Meta:
        abstract = True

    def give_up(self, reason: str) -> None:
        self.job.end(Status.FAILED, error=reason)


class Chunk(JobStep):
    """Consecutive records of a job: well under a second of work."""

    PARTS = 16
    MAX_CONVICTIONS = 10  # More in one job, and the fault is hardly the records'.

    job = models.ForeignKey(Job, models.CASCADE, related_name="chunks", db_index=False)
    first = models.PositiveIntegerField()  # Record numbers, both inclusive.
    last = models.PositiveIntegerField()
    input_file = models.CharField(max_length=200)  # The parts of a split chunk share it.
    results_file = models.CharField(max_length=200, blank=True)
    table_file = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["first"]
        constraints = [models.UniqueConstraint(fields=["job", "first"], name="one_chunk_a_record")]
        indexes = [models.Index(fields=["state", "job", "first"])]

    def __str__(self) -> str:
        return f"Job {self.job_id}, records {self.first} to {self.last}"

    @property
    def convicted(self) -> bool:
        """One record that kept crashing a process with nothing else in it. Restarts never count."""
        return self.first == self.last and self.crashes >= self.MAX_CRASHES

    def after_loss(self) -> None:
        if self.first < self.last and self.crashes >= 2:
            self._split()
        elif not self.convicted or self.failures >= self.MAX_FAILURES:
            super().after_loss()
        elif self.job.convictions().count() > self.MAX_CONVICTIONS:
            self.give_up("Workers crash on many of its records. Their log may say why.")

    def _split(self) -> None:
        """Narrow down the record at fault. A part that crashes once more is split again."""
        size = -(-(self.last - self.first + 1) // self.PARTS)
        starts = range(self.first, self.last + 1, size)
        Chunk.objects.filter(pk=self.pk).delete()
        Chunk.objects.bulk_create(
            Chunk(job=self.job, first=first, last=last, input_file=self.input_file, crashes=int(first < last))
            for first in starts
            for last in [min(first + size - 1, self.last)]
        )


class Merge(JobStep):
    """The last step of a job with several chunks: joining their tables into one."""

    job = models.OneToOneField(Job, models.CASCADE)

    class Meta:
        indexes = [models.Index(fields=["state"])]

    def __str__(self) -> str:
        return f"Job {self.job_id}, table"


class LiveWorkers(models.Manager["Worker"]):
    def live(self) -> models.QuerySet["Worker"]:
        return self.filter(seen_at__gte=Now() - settings.LEASE)

    def processes(self) -> int:
        return self.live().aggregate(total=Sum("processes"))["total"] or 0


class Worker(models.Model):
    """A `ratvec worker` that is ready for work, and when it last said so."""

    key = models.CharField(max_length=32, primary_key=True)
    host = models.CharField(max_length=255)
    processes = models.PositiveIntegerField()
    program_version = models.CharField(max_length=40)
    started_at = models.DateTimeField("started", auto_now_add=True)
    seen_at = models.DateTimeField("last seen")

    objects = LiveWorkers()

    def __str__(self) -> str:
        return f"{self.host} ({self.key[:6]})"


@receiver(pre_delete, sender=settings.AUTH_USER_MODEL)
def _delete_jobs_with_their_owner(instance: models.Model, **details: Any) -> None:
    """Without an owner they would open to anyone with the link."""
    Job.with_hidden.filter(owner=instance.pk).update(status=DELETED)

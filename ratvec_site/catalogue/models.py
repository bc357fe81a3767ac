import uuid
from pathlib import Path

from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from classifier.model import METHODS, Model
from ratvec_site.catalogue import files
from ratvec_site.leases import Leased, State

STARTER, SWISSPROT = "starter", "swissprot"
NAME_LENGTH = 60
valid_name = RegexValidator(
    rf"\A[A-Za-z0-9][A-Za-z0-9._-]{{0,{NAME_LENGTH - 1}}}\Z",
    f"Start with a letter or digit, and use up to {NAME_LENGTH} of: A-Z a-z 0-9 . _ -",
)


class Series(models.Model):
    """Counts a name's versions, so that a deleted version's label never comes to mean another model."""

    name = models.CharField(max_length=NAME_LENGTH, primary_key=True)
    versions = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.name


class ModelVersion(models.Model):
    """One immutable model. Jobs pin a version, so nothing done here changes their results."""

    name = models.CharField(max_length=NAME_LENGTH, validators=[valid_name])
    version = models.PositiveIntegerField()
    key = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)  # Names its folder.
    created_at = models.DateTimeField("added", auto_now_add=True)
    is_default = models.BooleanField("default", default=False)
    default_since = models.DateTimeField(null=True, editable=False)  # The order of rolling back.
    retired = models.BooleanField(default=False)

    # From the manifest, so that lists need not open the model.
    method = models.CharField(max_length=20)
    checksum = models.CharField(max_length=64)
    proteins = models.PositiveIntegerField()
    families = models.PositiveIntegerField()
    source = models.JSONField(default=dict)
    held_out = models.JSONField(default=dict)

    class Meta:
        verbose_name = "model"
        ordering = ["-is_default", "name", "-version"]
        constraints = [
            models.UniqueConstraint(fields=["name", "version"], name="one_model_a_version"),
            models.UniqueConstraint(
                fields=["is_default"], condition=models.Q(is_default=True), name="one_default_model"
            ),
        ]

    def __str__(self) -> str:
        """The label by which users choose exactly this version."""
        return f"{self.name}:{self.version}"

    def get_absolute_url(self) -> str:
        return reverse("model", args=[self.name, self.version])

    @property
    def prefix(self) -> str:
        return f"models/{self.key}"

    @property
    def state(self) -> str:
        return "default" if self.is_default else "retired" if self.retired else "offered"

    @property
    def origin(self) -> str:
        name, release = self.source.get("name", ""), self.source.get("release")
        return f"{name} ({release})" if release else name

    @property
    def archive_name(self) -> str:
        return f"{self.name}-{self.version}.zip"

    @property
    def announcement(self) -> str:
        size = f"{self.proteins:,} proteins, {self.families:,} families"
        return (
            f"Added {self} ({size}). It is {'now' if self.is_default else 'on offer, but not'} the default."
        )

    def folder(self) -> Path:
        return files.local_folder(self.prefix)

    def open(self) -> Model:
        """The verified model, shared by all threads of this process."""
        return files.open_model(self.prefix)


class Build(Leased):
    """A model in the making. A worker runs it in a process of its own, beside classification."""

    MAX_FAILURES = 5  # Each attempt starts from nothing.

    name = models.CharField(max_length=NAME_LENGTH, validators=[valid_name])
    method = models.CharField(
        max_length=20, choices=[(method, method) for method in METHODS], default="default"
    )
    make_default = models.BooleanField(default=False)
    key = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)  # Names its folder.
    uploads = models.JSONField(default=list, editable=False)  # Each a `builds.Upload`; none for Swiss-Prot.
    source = models.JSONField(default=dict, editable=False)

    step = models.TextField(blank=True, editable=False)
    share = models.FloatField(default=0, editable=False)
    error = models.TextField(blank=True, editable=False)
    report = models.JSONField(default=list, editable=False)
    model = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, editable=False)
    created_at = models.DateTimeField("submitted", auto_now_add=True)
    ended_at = models.DateTimeField("ended", null=True, editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Build {self.pk} of {self.name}"

    @property
    def prefix(self) -> str:
        return f"builds/{self.key}"

    @property
    def active(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)

    def give_up(self, reason: str) -> None:
        Build.objects.filter(pk=self.pk).update(state=State.FAILED, error=reason, ended_at=timezone.now())

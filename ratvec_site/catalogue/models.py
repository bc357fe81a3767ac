import uuid
from pathlib import Path

from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from classifier import starter
from classifier.model import METHODS, Model
from classifier.upgrade import recipe
from ratvec_site.catalogue import files
from ratvec_site.leases import Leased, State

ACTIVE, STOPPED = (State.WAITING, State.RUNNING), (State.FAILED, State.CANCELLED)
NAME_LENGTH = 60
valid_name = RegexValidator(
    rf"\A[A-Za-z0-9][A-Za-z0-9._-]{{0,{NAME_LENGTH - 1}}}\Z",
    f"Start with a letter or digit, and use up to {NAME_LENGTH} of: A-Z a-z 0-9 . _ -",
)


class Kind(models.TextChoices):
    """Where a build's reference comes from. A fetched model and the starter are named for theirs."""

    FILES = "files"
    SWISSPROT = "swissprot", "Swiss-Prot"
    PFAM = "pfam"
    STARTER = "starter"
    REBUILD = "rebuild"


SOURCE_NAMES = {
    Kind.PFAM: "Pfam with UniProtKB/Swiss-Prot",
    Kind.SWISSPROT: "UniProtKB/Swiss-Prot with Pfam families",
    Kind.STARTER: starter.SOURCE["name"],
}


class Series(models.Model):
    """Counts a name's versions, so that a deleted version's label never comes to mean another model."""

    name = models.CharField(max_length=NAME_LENGTH, primary_key=True)
    versions = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.name


class ModelVersion(models.Model):
    """One reference and its model. A job pins the model's folder, so nothing here changes its results."""

    name = models.CharField(max_length=NAME_LENGTH, validators=[valid_name])
    version = models.PositiveIntegerField()
    key = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)  # Names its folder.
    # The folders that it had before it was rebuilt, each with whether it is still stored.
    former_keys = models.JSONField(default=dict, editable=False)
    recipe = models.CharField(max_length=20, blank=True, editable=False)  # See `classifier.upgrade`.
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
    profiles = models.PositiveIntegerField(default=0)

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
        return files.prefix_of(self.key)

    @property
    def prefixes(self) -> list[str]:
        """All its folders in storage."""
        return [self.prefix, *(files.prefix_of(key) for key, kept in self.former_keys.items() if kept)]

    @property
    def outdated(self) -> bool:
        """It was built by another release, and classifies nothing until it has been rebuilt."""
        return self.recipe != recipe(self.method)

    @property
    def kind(self) -> Kind:
        """Told by its source, which no form can give a credit, and never by its name."""
        name = self.source.get("name") if "credit" in self.source else None
        return next((kind for kind, known in SOURCE_NAMES.items() if name == known), Kind.FILES)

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
    def size(self) -> str:
        counts = {"proteins": self.proteins, "profiles": self.profiles, "families": self.families}
        return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)

    @property
    def standing(self) -> str:
        states = {"default": "the default", "offered": "on offer, but not the default", "retired": "retired"}
        return f"It is {states[self.state]}."

    @property
    def announcement(self) -> str:
        return f"Added {self} ({self.size}). {self.standing}"

    def folder(self) -> Path:
        return files.local_folder(self.prefix)

    def open(self, key: uuid.UUID | None = None) -> Model:
        """The verified model, shared by all threads of this process. `key` may name a former folder."""
        return files.open_model(files.prefix_of(key or self.key))


class Build(Leased):
    """A model in the making. A worker runs it in a process of its own, beside classification."""

    MAX_FAILURES = 5  # Each attempt starts from nothing.

    name = models.CharField(max_length=NAME_LENGTH, validators=[valid_name])
    method = models.CharField(
        max_length=20, choices=[(method, method) for method in METHODS], default="default"
    )
    make_default = models.BooleanField(default=False)
    key = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)  # Names its folder.
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.FILES, editable=False)
    # The model that is rebuilt, or that the uploads are added to. A finished build lets go of it.
    base = models.ForeignKey(ModelVersion, models.PROTECT, null=True, editable=False, related_name="+")
    uploads = models.JSONField(default=list, editable=False)  # Each a `builds.Upload`.
    layout = models.JSONField(default=dict, editable=False)  # The fields of a `Layout`.
    source = models.JSONField(default=dict, editable=False)
    # Until it is confirmed, a worker only reads the uploads, and is done when it has written the preview.
    confirmed = models.BooleanField(default=True, editable=False)
    preview = models.JSONField(default=dict, editable=False)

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
        rebuilt = self.kind == Kind.REBUILD and (self.base or self.model)
        return f"Build {self.pk} of {rebuilt or self.name}"

    @property
    def prefix(self) -> str:
        return f"builds/{self.key}"

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def stopped(self) -> bool:
        return self.state in STOPPED

    @property
    def previewed(self) -> bool:
        return self.state == State.DONE and not self.confirmed

    @property
    def status(self) -> str:
        return "preview" if self.previewed else self.state

    def give_up(self, reason: str) -> None:
        Build.objects.filter(pk=self.pk).update(state=State.FAILED, error=reason, ended_at=timezone.now())

import uuid
from pathlib import Path

from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse

from classifier.model import Model
from ratvec_site.catalogue import files

NAME_LENGTH = 60
valid_name = RegexValidator(
    rf"\A[A-Za-z0-9][A-Za-z0-9._-]{{0,{NAME_LENGTH - 1}}}\Z",
    f"A model's name has up to {NAME_LENGTH} letters, digits, dots, hyphens or underscores, "
    "and starts with a letter or a digit.",
)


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

    def folder(self) -> Path:
        return files.local_folder(self.prefix)

    def open(self) -> Model:
        """The verified model, shared by all threads of this process."""
        return files.open_model(self.prefix)

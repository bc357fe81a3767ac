from django.conf import settings
from django.db import models


class Token(models.Model):
    """An API token. Only its hash is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=4, editable=False)  # Its last characters.
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField("last used", null=True, editable=False)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"{self.name} (…{self.hint})"


class Quota(models.Model):
    """One user's limits, where they differ from the service's."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="quota")
    active_jobs = models.PositiveIntegerField(
        null=True, blank=True, help_text="Jobs queued or running at once. Empty: the service's default."
    )
    stored_proteins = models.PositiveBigIntegerField(
        null=True, blank=True, help_text="Proteins in all jobs kept. Empty: the service's default."
    )

    def __str__(self) -> str:
        return f"Quota of {self.user}"


class SignInAttempt(models.Model):
    """A recent sign-in that has not succeeded. It holds hashes: people type passwords as names."""

    name = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Sign-in attempt at {self.at}"

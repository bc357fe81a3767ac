from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models.signals import pre_save
from django.dispatch import receiver

from ratvec_site.accounts.callers import digest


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
    stored_bytes = models.PositiveBigIntegerField(
        null=True, blank=True, help_text="Bytes of all jobs kept. Empty: the service's default."
    )

    def __str__(self) -> str:
        return f"Quota of {self.user}"


class Subscription(models.Model):
    """Its user has asked for an email when a job ends."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Emails to {self.user}"


class SignInAttempt(models.Model):
    """A recent sign-in that has not succeeded. It holds hashes: people type passwords as names."""

    name = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Sign-in attempt at {self.at}"

    @staticmethod
    def hashed(username: str) -> str:
        return digest(username.casefold())


@receiver(pre_save, sender=settings.AUTH_USER_MODEL)
def _lift_lock_out_with_a_new_password(instance: User, update_fields: Any, **details: Any) -> None:
    """The failed guesses were at another password."""
    saves_password = not update_fields or "password" in update_fields
    if saves_password and not User.objects.filter(pk=instance.pk, password=instance.password).exists():
        SignInAttempt.objects.filter(name=SignInAttempt.hashed(instance.username)).delete()

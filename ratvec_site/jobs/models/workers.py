from django.conf import settings
from django.db import models
from django.db.models import Sum
from django.db.models.functions import Now


class LiveWorkers(models.Manager["Worker"]):
    def live(self) -> models.QuerySet["Worker"]:
        """Not those seen in the future: that was before the clock was set back."""
        return self.filter(seen_at__gte=Now() - settings.LEASE, seen_at__lte=Now() + settings.LEASE)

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

"""The state of the service, for the admin's first page."""

from typing import Any

from django import template
from django.db.models import Count, F, Q, Sum

from ratvec_site.catalogue.models import Build, ModelVersion
from ratvec_site.jobs.models import ACTIVE, Job, Status, Worker
from ratvec_site.leases import State

register = template.Library()


@register.simple_tag
def service_state() -> dict[str, Any]:
    queue = Job.objects.filter(status__in=ACTIVE).aggregate(
        queued=Count("pk", filter=Q(status=Status.QUEUED)),
        running=Count("pk", filter=Q(status=Status.RUNNING)),
        records=Sum(F("total") - F("assigned") - F("unassigned") - F("skipped"), default=0),
    )
    return queue | {
        "failed": Job.objects.filter(status=Status.FAILED).count(),
        "workers": Worker.objects.live().count(),
        "builds": Build.objects.filter(state__in=(State.WAITING, State.RUNNING)).count(),
        "default": ModelVersion.objects.filter(is_default=True).first(),
    }

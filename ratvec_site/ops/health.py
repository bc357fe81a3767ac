"""What monitors ask. The answers hold counts alone."""

from collections.abc import Callable, Iterator

from django.db import connection
from django.db.models import Count, Min, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily

from ratvec_site import celery
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs.models import ACTIVE, Chunk, Job, Status, Worker
from ratvec_site.leases import State


def _database() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return True


def _broker() -> bool:
    with celery.connect() as broker:
        return bool(broker.default_channel)


CHECKS: dict[str, Callable[[], object]] = {
    "database": _database,
    "broker": _broker,
    "worker": lambda: Worker.objects.live().exists(),
    "model": lambda: ModelVersion.objects.get(is_default=True).open().engine,
}


def _passes(check: Callable[[], object]) -> bool:
    try:
        return bool(check())
    except Exception:  # However it fails, that part is not usable.
        return False


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"alive": True})


@require_safe
def readyz(request: HttpRequest) -> HttpResponse:
    checks = {name: _passes(check) for name, check in CHECKS.items()}
    ready = all(checks.values())
    response = JsonResponse({"ready": ready, **checks}, status=200 if ready else 503)
    response._has_been_logged = True  # type: ignore[attr-defined]  # Not ready is an answer, not an error.
    return response


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(generate_latest(_Metrics()), content_type=CONTENT_TYPE_LATEST)


class _Metrics:
    """Read from the database, so every web process gives the same answer."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = Job.objects.order_by()
        by_status = dict(jobs.values_list("status").annotate(Count("pk")))
        yield _gauges("jobs", "Jobs kept", "status", {key: by_status.get(key, 0) for key in Status.values})

        outcomes = ("assigned", "unassigned", "skipped")
        sums = jobs.aggregate(*(Sum(outcome) for outcome in outcomes))
        records = {outcome: sums[f"{outcome}__sum"] or 0 for outcome in outcomes}
        yield _gauges("records", "Classified records in the jobs kept", "status", records)

        chunks = Chunk.objects.filter(job__status__in=ACTIVE)
        by_state = {
            state.value: chunks.filter(state=state).count() for state in (State.WAITING, State.RUNNING)
        }
        yield _gauges("chunks", "Chunks of queued and running jobs", "state", by_state)

        oldest = jobs.filter(status=Status.QUEUED).aggregate(at=Min("created_at"))["at"]
        waited = (timezone.now() - oldest).total_seconds() if oldest else 0
        yield GaugeMetricFamily("ratvec_queue_wait_seconds", "Age of the oldest queued job", waited)
        yield GaugeMetricFamily("ratvec_workers", "Live workers", Worker.objects.live().count())
        yield GaugeMetricFamily("ratvec_worker_processes", "Their processes", Worker.objects.processes())


def _gauges(name: str, meaning: str, label: str, values: dict[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"ratvec_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family

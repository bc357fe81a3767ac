"""How much the jobs of one lane may hold, and how much they do."""

from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Count, F, Q, Sum
from django.template.defaultfilters import filesizeformat

from ratvec_site.accounts.callers import Caller, digest
from ratvec_site.accounts.models import Quota
from ratvec_site.jobs.models import ACTIVE, Job, Lane
from ratvec_site.refusals import Forbidden, TooMany


class Limits(NamedTuple):
    active_jobs: int
    stored_proteins: int
    stored_bytes: int


class Usage(NamedTuple):
    """A quota, and how much of it is used."""

    label: str
    used: int
    limit: int
    in_bytes: bool = False

    def words(self, amount: int) -> str:
        return filesizeformat(amount) if self.in_bytes else f"{amount:,} proteins"


def lane_of(caller: Caller) -> str:
    return digest("user", caller.user.pk) if caller.user else digest("address", caller.address)


def limits(user: User | None) -> Limits:
    quota = getattr(user, "quota", None) or Quota()
    defaults = Limits(settings.MAX_ACTIVE_JOBS, settings.MAX_STORED_PROTEINS, settings.MAX_STORED_BYTES)
    own = {name: limit for name in Limits._fields if (limit := getattr(quota, name)) is not None}
    return defaults._replace(**own)


def usage(caller: Caller) -> list[Usage]:
    return _usage(Job(lane_id=lane_of(caller), owner=caller.user))


def lock(job: Job) -> None:
    """Until the transaction ends, so that jobs sent together cannot each pass the quota."""
    Lane.objects.filter(pk=job.lane_id).update(served_at=F("served_at"))


def check(job: Job) -> None:
    """Refuse a job that may not be queued or running beside the lane's others."""
    active, *stored = _usage(job)
    _require_room(job, stored)
    if not active.limit:
        raise Forbidden("Your quota allows no jobs. Ask the administrator to raise it.")
    if active.used >= active.limit:
        raise TooMany(
            f"Your quota of {active.limit:,} queued or running jobs is used up. Wait for one to end.",
            retry_after=5,
        )


def check_room(job: Job) -> None:
    """Refuse a job that has grown too large to keep."""
    _require_room(job, _usage(job)[1:])


def _usage(job: Job) -> list[Usage]:
    """Of the lane's other jobs."""
    others, most = Job.objects.filter(lane=job.lane_id).exclude(pk=job.pk), limits(job.owner)
    used = others.aggregate(
        jobs=Count("pk", filter=Q(status__in=ACTIVE)),
        proteins=Sum("total", default=0),
        size=Sum("bytes", default=0),
    )
    return [
        Usage("Jobs queued or running", used["jobs"], most.active_jobs),
        Usage("Proteins stored", used["proteins"], most.stored_proteins),
        Usage("Storage", used["size"], most.stored_bytes, in_bytes=True),
    ]


def _require_room(job: Job, stored: list[Usage]) -> None:
    for quota, needed in zip(stored, (job.total or 1, job.bytes or 1), strict=True):
        if quota.used + needed <= quota.limit:
            continue
        more = "ask the administrator for " + ("a larger quota" if job.owner_id else "an account")
        if needed > quota.limit:
            advice = f"Send less, or {more}" if quota.limit else more.capitalize()
            raise Forbidden(f"This job alone is over your quota of {quota.words(quota.limit)}. {advice}.")
        # Others may share an address, and a program without a token cannot list its jobs.
        whose = "Your other jobs" if job.owner_id else "The other anonymous jobs from your address"
        raise Forbidden(
            f"{whose} hold {quota.words(quota.used)}, and this one would pass the quota of "
            f"{quota.words(quota.limit)}. Delete some{'' if job.owner_id else ' whose links you have'}, "
            f"{'wait for them to expire, ' if settings.KEEP_JOBS else ''}or {more}."
        )

"""Who may see and change a job.

An anonymous job belongs to whoever has its link. An account's job is its owner's alone, until they
share it: then the link shows it, read-only, while the account is active.
Administrators manage jobs, but cannot read them.
"""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404

from ratvec_site.accounts.callers import Caller
from ratvec_site.jobs.models import Job
from ratvec_site.refusals import Forbidden


def jobs_of(caller: Caller) -> QuerySet[Job]:
    """Newest first."""
    own = Q(pk__in=[])
    if caller.user:
        own |= Q(owner=caller.user)
    if caller.visitor:
        own |= Q(owner=None, visitor=caller.visitor)
    return Job.objects.filter(own).select_related("model")


def may_change(caller: Caller, job: Job) -> bool:
    return job.owner_id is None or (caller.user is not None and job.owner_id == caller.user.pk)


def to_view(caller: Caller, job_id: UUID) -> Job:
    """Somebody else's private job looks just like one that does not exist."""
    job = Job.objects.select_related("model", "owner").filter(Q(id=job_id) | Q(share_id=job_id)).first()
    if not job or not (may_change(caller, job) or _is_shared_as(job, job_id)):
        raise Http404("There is no such job. It may be private, deleted or expired.")
    job.opened_by = job.id if may_change(caller, job) else job_id
    return job


def _is_shared_as(job: Job, link: UUID) -> bool:
    return job.shared and link == (job.share_id or job.id) and bool(job.owner and job.owner.is_active)


def to_change(caller: Caller, job_id: UUID) -> Job:
    job = to_view(caller, job_id)
    if not may_change(caller, job):
        raise Forbidden("Only its owner may change this job.")
    return job

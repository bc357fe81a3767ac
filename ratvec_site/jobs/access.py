"""Who may see and change a job.

An anonymous job belongs to whoever has its link. An account's job is its owner's alone, until they
share it: then the link shows it, read-only. Administrators manage jobs, but cannot read them.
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
    job = Job.objects.select_related("model").filter(id=job_id).first()
    if not job or not (job.shared or may_change(caller, job)):
        raise Http404("There is no such job. It may be private, deleted or expired.")
    return job


def to_change(caller: Caller, job_id: UUID) -> Job:
    job = to_view(caller, job_id)
    if not may_change(caller, job):
        raise Forbidden("Only its owner may change this job.")
    return job

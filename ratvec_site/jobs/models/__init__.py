from ratvec_site.jobs.models.job import (
    ACTIVE,
    DELETED,
    NAME_LENGTH,
    RECEIVING,
    Job,
    Lane,
    Notice,
    Status,
    mark_deleted,
)
from ratvec_site.jobs.models.steps import STEPS, Chunk, JobStep, Merge, Sample
from ratvec_site.jobs.models.workers import Worker

__all__ = [
    "ACTIVE",
    "DELETED",
    "NAME_LENGTH",
    "RECEIVING",
    "STEPS",
    "Chunk",
    "Job",
    "JobStep",
    "Lane",
    "Merge",
    "Notice",
    "Sample",
    "Status",
    "Worker",
    "mark_deleted",
]

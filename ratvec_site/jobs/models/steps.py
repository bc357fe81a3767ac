"""The leased steps of a job: reading each sample, classifying each chunk, and merging."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar, Self

from django.db import models

from ratvec_site.jobs.models.job import Job, Status
from ratvec_site.leases import Leased


class JobStep(Leased):
    job: "models.ForeignKey[Job, Job]"
    job_id: int
    objects: ClassVar[models.Manager[Self]]

    class Meta:
        abstract = True

    def give_up(self, reason: str) -> None:
        self.job.end(Status.FAILED, error=reason)


class Sample(JobStep):
    """One input of a job, and the step of reading it, which may mean calling its genes."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="samples", db_index=False)
    position = models.PositiveIntegerField()
    name = models.TextField()
    input_file = models.CharField(max_length=200, blank=True)
    size = models.PositiveBigIntegerField(default=0)
    step = models.TextField(blank=True)  # Its progress.
    share = models.FloatField(default=0)

    kind = models.CharField(max_length=20, blank=True)
    taken = models.TextField(blank=True)  # What it was taken for.
    refusal = models.TextField(blank=True)
    empty = models.BooleanField(default=False)  # Refused only for having no protein.
    parts = models.JSONField(default=list)  # Each a `reading.Part`.
    total = models.PositiveIntegerField(default=0)
    first = models.PositiveIntegerField(default=0)  # Its first record's number, once all samples are read.

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["job", "position"], name="one_sample_a_position")]
        indexes = [models.Index(fields=["state", "job", "position"])]

    def __str__(self) -> str:
        return f"Job {self.job_id}, sample {self.position + 1}"

    def give_up(self, reason: str) -> None:
        super().give_up(f"Sample {self.name} could not be read. {reason}" if self.name else reason)


class Chunk(JobStep):
    """Consecutive records of a job: well under a second of work."""

    PARTS = 16
    MAX_CONVICTIONS = 10  # More in one job, and the fault is hardly the records'.

    job = models.ForeignKey(Job, models.CASCADE, related_name="chunks", db_index=False)
    first = models.PositiveIntegerField()  # Record numbers, both inclusive.
    last = models.PositiveIntegerField()
    # Only of the first release. Now its samples have the files.
    input_file = models.CharField(max_length=200)
    in_classifier = models.BooleanField(default=False)  # Whether its last attempt ended there.
    results_file = models.CharField(max_length=200, blank=True)
    table_file = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["first"]
        constraints = [models.UniqueConstraint(fields=["job", "first"], name="one_chunk_a_record")]
        indexes = [models.Index(fields=["state", "job", "first"])]

    def __str__(self) -> str:
        return f"Job {self.job_id}, records {self.first} to {self.last}"

    @property
    def convicted(self) -> bool:
        """One record that kept crashing a process with nothing else in it. Restarts never count."""
        return self.first == self.last and self.crashes >= self.MAX_CRASHES

    @cached_property
    def is_only(self) -> bool:
        """Whether it has all of its job's records."""
        return self.first == 1 and not self.job.chunks.filter(first__gt=1).exists()

    def lose(self, crashed: bool) -> None:
        """Only a failure inside classification counts against the records."""
        super().lose(crashed and self.in_classifier)

    def claim(self, **fields: Any) -> bool:
        self.in_classifier = False
        return super().claim(in_classifier=False, **fields)

    @contextmanager
    def classifying(self) -> Iterator[None]:
        """Noting this takes two writes, so it starts only after a first failure."""
        noted = self.failures > 0
        self.in_classifier = True
        if noted:
            self.update_if_held(in_classifier=True)
        yield
        self.in_classifier = False
        if noted:
            self.update_if_held(in_classifier=False)

    def after_loss(self) -> None:
        if self.first < self.last and self.crashes >= 2:
            self._split()
        elif not self.convicted or self.failures >= self.MAX_FAILURES:
            super().after_loss()
        elif self.job.convictions().count() > self.MAX_CONVICTIONS:
            self.give_up("Workers crash on many of its records. Their log may say why.")

    def _split(self) -> None:
        """Narrow down the record at fault. A part that crashes once more is split again."""
        size = -(-(self.last - self.first + 1) // self.PARTS)
        starts = range(self.first, self.last + 1, size)
        Chunk.objects.filter(pk=self.pk).delete()
        same = {"job": self.job, "input_file": self.input_file, "failures": 1}
        Chunk.objects.bulk_create(
            Chunk(first=first, last=last, crashes=int(first < last), **same)
            for first in starts
            for last in [min(first + size - 1, self.last)]
        )


class Merge(JobStep):
    """The last step of a job with several chunks: joining their tables into one."""

    job = models.OneToOneField(Job, models.CASCADE)

    class Meta:
        indexes = [models.Index(fields=["state"])]

    def __str__(self) -> str:
        return f"Job {self.job_id}, table"


STEPS: tuple[type[JobStep], ...] = (Chunk, Sample, Merge)

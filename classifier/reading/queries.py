"""Several samples as one stream of records, for a program that does a whole job by itself."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from itertools import chain
from typing import NamedTuple

from classifier.core.options import Options
from classifier.core.progress import Progress, silent
from classifier.core.records import Record
from classifier.core.threads import Cores, ordered_map
from classifier.errors import InputError
from classifier.reading.samples import Sample, read_sample, refuse_unless_allowed
from classifier.reading.spool import Reading


class Outcome(NamedTuple):
    """What became of a sample."""

    name: str
    taken: str  # What its file was taken for.
    refusal: str = ""


class Queries:
    """Reads the first usable sample at once, so that a refusal of the whole job comes before any result.

    The others are read a few ahead, on the cores that classification leaves free.
    """

    def __init__(
        self,
        samples: list[Sample],
        options: Options,
        cores: Cores,
        report: Callable[[Outcome], None],
        progress: Progress = silent,
    ) -> None:
        self._options, self._cores, self._report = options, cores, report
        self._samples, self._closed = len(samples), False
        # A sample's place, its first record and its count.
        self._spans: deque[tuple[int, int, int]] = deque()
        if len(samples) == 1:
            readings = iter([self._read(progress, samples[0])])
        else:
            progress(f"Reading {len(samples):,} samples", 0)
            readings = ordered_map(partial(self._read, self._stop_if_closed), samples, int(cores))
        self._rest = zip(samples, readings, strict=True)
        self._first: list[tuple[Sample, Reading | InputError]] = []
        self.total = self._find_usable()  # Records, if there is one sample.

    def records(self) -> Iterator[Record]:
        first = 1
        for place, (sample, reading) in enumerate(chain(self._first, self._rest)):
            if isinstance(reading, InputError):
                self._report(Outcome(sample.name, "", str(reading)))
                continue
            self._report(Outcome(sample.name, reading.taken))
            self._spans.append((place, first, reading.count))
            with reading:
                yield from reading.records(first)
            first += reading.count

    def share_done(self, record: int) -> float:
        """Of the whole job, once this record is classified. Every sample counts alike."""
        while len(self._spans) > 1 and self._spans[1][1] <= record:
            self._spans.popleft()
        place, first, count = self._spans[0]
        return (place + (record - first + 1) / count) / self._samples

    def close(self) -> None:
        self._closed = True

    def _find_usable(self) -> int:
        errors = []
        try:
            for sample, reading in self._rest:
                self._first.append((sample, reading))
                if isinstance(reading, Reading):
                    return reading.count
                errors.append((sample.name, reading))
        except BaseException:
            self.close()
            raise
        refuse_unless_allowed(errors, self._options)
        return 0

    def _read(self, progress: Progress, sample: Sample) -> Reading | InputError:
        try:
            with sample.open() as file:
                return sample.error or read_sample(file, sample.name, self._options, progress, self._cores)
        except InputError as error:
            return type(error)(str(error))  # Without its traceback, which holds on to the sample.

    def _stop_if_closed(self, step: str, share: float) -> None:
        if self._closed:
            raise CancelledError

"""The one way from users' inputs to records: a quick look at every file, then the slow reading of each."""

import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from classifier.core.options import DEFAULTS, Options
from classifier.core.progress import Progress, silent
from classifier.core.records import Record, batches, pack_records, renumbered, unpack_records
from classifier.core.threads import Cores
from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.fasta import read_blocks, read_entries, read_fasta, too_many
from classifier.reading.genomes.genes import read_genes
from classifier.reading.kinds import kind_of
from classifier.reading.sample_names import file_name, numbered, sample_names
from classifier.reading.unpacking import Input, InputFile, Opener, files_in
from classifier.reading.wrong_formats import EmptyInput

_BATCH_RESIDUES = 1_000_000
_KEPT_BATCHES = 10  # The rest of a larger sample waits on disk.
_NAMED_REFUSALS = 5
_FORMAT_NAMES = {"genbank": "GenBank", "embl": "EMBL", "gff3": "GFF3"}


class Sample(NamedTuple):
    name: str  # Unique in its job.
    kind: str  # That of `kinds.Kind`, or empty if the sample is refused.
    open: Opener
    path: PurePosixPath
    error: InputError | None = None

    @property
    def refusal(self) -> str:
        return str(self.error or "")


@contextmanager
def open_samples(
    inputs: Iterable[Input],
    options: Options = DEFAULTS,
    *,
    scratch: Path | None = None,
    max_unpacked: int = limits.MAX_UNPACKED,
) -> Iterator[list[Sample]]:
    """A sample for each file, told by its beginning. If none of them is usable, that is an InputError."""
    with files_in(inputs, scratch, max_unpacked) as files:
        looks = [_look_at(file, options) for file in files]
        # A log or a table beside a genome takes no name from it.
        names = sample_names([file.path for file, look in zip(files, looks, strict=True) if look.kind])
        usable, refused = (
            iter(names),
            iter(numbered([look.name for look in looks if not look.kind], set(names))),
        )
        samples = [look._replace(name=next(usable if look.kind else refused)) for look in looks]
        if not names:
            refuse_unless_allowed([(each.name, each.error) for each in samples if each.error], options)
        yield samples


def refuse_unless_allowed(errors: list[tuple[str, InputError]], options: Options) -> None:
    """For when every sample was refused."""
    if not (options.allow_empty and all(isinstance(error, EmptyInput) for _, error in errors)):
        raise none_usable([(name, str(error)) for name, error in errors])


def none_usable(refusals: list[tuple[str, str]]) -> InputError:
    if len(refusals) < 2:
        return InputError(refusals[0][1] if refusals else "Give at least one file.")
    named = " ".join(f"{name}: {refusal}" for name, refusal in refusals[:_NAMED_REFUSALS])
    return InputError(f"None of the {len(refusals):,} files can be used. {named}")


class Reading:
    """A sample that was read to its end, so that no refusal can come after its first record."""

    def __init__(
        self, records: Iterable[Record], describe: Callable[[int], str], scratch: Path | None
    ) -> None:
        self.count = 0
        self._kept: list[list[Record]] = []
        self._sizes: list[int] = []
        self._spool: IO[bytes] = io.BytesIO()
        try:
            for batch in batches(records, _BATCH_RESIDUES):
                self._keep(batch, scratch)
            self.taken = describe(self.count)  # What the file was taken for; a second sentence is a doubt.
            if not self.count:
                raise EmptyInput(f"The file has no protein. It has {self.taken}")
        except BaseException:
            self._spool.close()
            raise

    def _keep(self, batch: list[Record], scratch: Path | None) -> None:
        self.count += len(batch)
        if self.count > limits.MAX_RECORDS:
            raise too_many(limits.MAX_RECORDS)
        if len(self._kept) < _KEPT_BATCHES:
            return self._kept.append(batch)
        if not self._sizes:
            self._spool = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self._sizes.append(self._spool.write(pack_records(batch)))

    def records(self, first: int = 1) -> Iterator[Record]:
        return self._records() if first == 1 else renumbered(self._records(), first)

    def _records(self) -> Iterator[Record]:
        for batch in self._kept:
            yield from batch
        self._spool.seek(0)
        for size in self._sizes:
            yield from unpack_records(self._spool.read(size))

    def __enter__(self) -> "Reading":
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()


def read_sample(
    file: IO[bytes],
    name: str,
    options: Options = DEFAULTS,
    progress: Progress = silent,
    threads: int = 1,
    scratch: Path | None = None,
) -> Reading:
    """Read a file that can seek, calling genes if need be. An InputError refuses this sample alone."""
    cores = threads if isinstance(threads, Cores) else Cores(threads)
    kind, code = kind_of(file, options)
    if kind == "proteins":
        records = read_fasta(file, name, surely_proteins=options.input_type == kind)
        return cores.run(Reading, records, lambda count: f"{_counted(count, 'protein')}.", scratch)
    if kind == "genes":
        records = read_genes(read_entries(read_blocks(file)), name, code)
        how = f"translated with genetic code {code}."
        return cores.run(
            Reading, records, lambda count: f"{_counted(count, 'coding sequence')}, {how}", scratch
        )

    from classifier.reading.genomes import annotated, contigs, flat_files, gff  # Slow to import.

    start = file.tell()
    size = file.seek(0, io.SEEK_END)
    file.seek(start)

    def entries() -> Iterator[annotated.Annotated]:
        file.seek(start)
        blocks = read_blocks(file)
        return gff.read_gff(blocks) if kind == "gff3" else flat_files.read_flat_file(blocks, kind)

    if kind == "contigs":
        sequences = contigs.read_contigs(read_entries(read_blocks(file)))
    else:
        source, numbers = _FORMAT_NAMES[kind], count(1)
        if options.input_type not in ("contigs", "metagenome"):
            records = (
                record
                for each in entries()
                for record in annotated.annotated_records(
                    each, numbers, name, source, options.translation_table
                )
            )
            try:
                return cores.run(
                    Reading,
                    records,
                    lambda count: f"{_counted(count, 'coding sequence')} of its own {source} annotation.",
                    scratch,
                )
            except EmptyInput:
                pass  # Then its genes are called.
        sequences = (contigs.Contig(each.name, each.bases) for each in entries())
    caller = contigs.GeneCaller(name, options, cores, progress, lambda: min(file.tell() / max(size, 1), 1))
    return Reading(caller.records(sequences), lambda _: caller.taken(), scratch)


def _look_at(file: InputFile, options: Options) -> Sample:
    try:
        if file.refusal:
            raise file.refusal
        with file.open() as opened:
            return Sample("", kind_of(opened, options).name, file.open, file.path)
    except InputError as error:
        # Without its traceback, which holds on to the text that was read.
        return Sample(file_name(file.path), "", io.BytesIO, file.path, type(error)(str(error)))


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"

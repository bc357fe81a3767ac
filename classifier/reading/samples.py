"""The one way from users' inputs to records: a quick look at every file, then the slow reading of each."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from classifier.core.options import DEFAULTS, Options
from classifier.core.progress import Progress, silent
from classifier.core.records import Record
from classifier.core.threads import Cores
from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.fasta import NotProteins, read_blocks, read_entries, read_fasta
from classifier.reading.genomes import annotated, contigs
from classifier.reading.genomes.genes import read_genes
from classifier.reading.kinds import kind_of
from classifier.reading.sample_names import file_name, numbered, sample_names
from classifier.reading.spool import Reading
from classifier.reading.unpacking import Input, InputFile, Opener, files_in
from classifier.reading.wrong_formats import EmptyInput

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

    def keep(records: Iterable[Record], thing: str, how: str = "") -> Reading:
        return cores.run(
            Reading, records, lambda count: f"{count:,} {thing}{'s' * (count != 1)}{how}.", scratch
        )

    if kind == "proteins":
        try:
            return keep(read_fasta(file, name, surely_proteins=options.input_type == kind), "protein")
        except NotProteins as error:  # It only began like proteins.
            raise InputError(f"{error} Give --input-type genes or --input-type contigs.") from None
    if kind == "genes":
        records = read_genes(read_entries(read_blocks(file)), name, code)
        return keep(records, "coding sequence", f", translated with genetic code {code}")

    start, size = file.tell(), file.seek(0, io.SEEK_END)
    if kind != "contigs" and options.input_type not in ("contigs", "metagenome"):
        file.seek(start)
        source = _FORMAT_NAMES[kind]
        records = annotated.read_annotated(
            _annotated_contigs(file, kind), name, source, options.translation_table
        )
        with suppress(EmptyInput):  # Then its genes are called.
            return keep(records, "coding sequence", f" of its own {source} annotation")
    file.seek(start)
    if kind == "contigs":
        sequences = contigs.read_contigs(read_entries(read_blocks(file)))
    else:
        sequences = annotated.bare_contigs(_annotated_contigs(file, kind))
    from classifier.reading.genomes.calling import GeneCaller  # Slow to import.

    caller = GeneCaller(name, options, cores, progress, lambda: min(file.tell() / size, 1))
    return Reading(caller.records(sequences), lambda _: caller.taken(), scratch)


def _annotated_contigs(file: IO[bytes], kind: str) -> Iterator[annotated.Annotated]:
    from classifier.reading.genomes import flat_files, gff  # Biopython is slow to import.

    blocks = read_blocks(file)
    return gff.read_gff(blocks) if kind == "gff3" else flat_files.read_flat_file(blocks, kind)


def _look_at(file: InputFile, options: Options) -> Sample:
    try:
        if file.refusal:
            raise file.refusal
        with file.open() as opened:
            return Sample("", kind_of(opened, options).name, file.open, file.path)
    except InputError as error:
        # Without its traceback, which holds on to the text that was read.
        return Sample(file_name(file.path), "", io.BytesIO, file.path, type(error)(str(error)))

"""The result formats, by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from importlib import import_module
from itertools import chain
from typing import IO, TYPE_CHECKING, NamedTuple

from classifier.output.writers import Run, Writer

if TYPE_CHECKING:  # The command line lists the formats in its help, which must not wait for NumPy.
    from classifier.model import Model
    from classifier.output.results import Results

THIS_RUN = Run()


class Format(NamedTuple):
    extension: str  # Without the dot.
    media_type: str
    description: str
    home: str  # Its writer's module and class.
    lists_neighbours: bool = False  # If not, finding more than the nearest is wasted work.
    other_extensions: tuple[str, ...] = ()

    @property
    def binary(self) -> bool:
        return not self.media_type.startswith(("text/", "application/json"))

    def writer(self, model: Model, run: Run = THIS_RUN) -> Writer:
        module, name = self.home.split(".")
        return getattr(import_module(f"classifier.output.writers.{module}"), name)(model, run)

    def write(self, batches: Iterable[Results], run: Run = THIS_RUN) -> Iterator[bytes]:
        """There must be a batch, if only an empty one, since that names the model."""
        first = next(batches := iter(batches))
        with closing(self.writer(first.model, run)) as writer:
            yield from filter(None, chain([writer.start()], map(writer.add, chain([first], batches))))
            yield from writer.finish()


def write_each(batches: Iterable[Results], files: list[tuple[str, IO[bytes]]]) -> None:
    """Several formats, by name, from one pass over the batches."""
    first = next(batches := iter(batches))
    with ExitStack() as stack:
        writers = [
            (stack.enter_context(closing(FORMATS[name].writer(first.model))), file) for name, file in files
        ]
        for writer, file in writers:
            file.write(writer.start())
        for results in chain([first], batches):
            for writer, file in writers:
                file.write(writer.add(results))
        for writer, file in writers:
            file.writelines(writer.finish())


_TSV = "text/tab-separated-values; charset=utf-8"
_FASTA = "text/x-fasta; charset=utf-8"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

FORMATS = {
    "tsv": Format("tsv", _TSV, "The result table, a row for each record", "tables.Tsv"),
    "csv": Format("csv", "text/csv; charset=utf-8", "The same table, for spreadsheets", "tables.Csv"),
    "xlsx": Format("xlsx", _XLSX, "A workbook of proteins, families and samples", "xlsx.Xlsx"),
    "jsonl": Format(
        "jsonl",
        "application/jsonl",
        "JSON Lines, with neighbours and regions",
        "jsonl.JsonLines",
        True,
        ("ndjson",),
    ),
    "gff3": Format(
        "gff3",
        "text/gff3; charset=utf-8",
        "Genes and regions, for a genome browser",
        "gff3.Gff3",
        True,
        ("gff",),
    ),
    "regions": Format(
        "regions.tsv", _TSV, "Where each family lies on each protein", "evidence.Regions", True
    ),
    "interproscan": Format(
        "interproscan.tsv", _TSV, "The regions, as InterProScan's table", "evidence.InterProScan", True
    ),
    "blast6": Format(
        "m8", _TSV, "The alignments with neighbours, as BLAST's table", "evidence.Blast6", True, ("blast6",)
    ),
    "families": Format("families.tsv", _TSV, "How many proteins each family has", "counts.Families"),
    "matrix": Format("matrix.tsv", _TSV, "The same, for each sample", "counts.Matrix"),
    "proteins": Format("faa", _FASTA, "The proteins that were classified, as FASTA", "sequences.Proteins"),
    "unassigned": Format(
        "unassigned.fasta",
        _FASTA,
        "The unassigned proteins, as FASTA",
        "sequences.Unassigned",
        False,
        ("unassigned.faa", "unassigned.fa"),
    ),
    "npz": Format("npz", "application/zip", "The embeddings, for NumPy", "npz.Npz"),
}

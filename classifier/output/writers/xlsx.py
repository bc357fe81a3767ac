"""The workbook: proteins, families, the matrix, the samples, and what produced them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from classifier.model import Model
from classifier.output.predictions import Row
from classifier.output.results import Results
from classifier.output.writers import Run, Writer
from classifier.output.writers.counts import UNNAMED, Counts
from classifier.output.writers.workbook import Workbook

_STATUSES = "assigned", "unassigned", "skipped"
_WIDE = {"id", "family_name", "neighbour", "note", "product", "go", "contig", "description", "value"}
_ROWS_AT_ONCE = 100


class Xlsx(Writer):
    def __init__(self, model: Model, run: Run) -> None:
        super().__init__(model, run)
        self._workbook, self._counts = Workbook(), Counts()
        self._samples: dict[str, Counter[tuple[str, str, int]]] = defaultdict(Counter)
        self._begin("Proteins", Row._fields)

    def add(self, results: Results) -> bytes:
        self._counts.add(results)
        for record, row in zip(results.records, rows := results.rows(), strict=True):
            self._samples[record.sample][row.status, record.source, record.code] += 1
        return self._workbook.add_rows(rows)

    def finish(self) -> Iterable[bytes]:
        sheets = {
            "Families": self._counts.families(),
            "Matrix": self._counts.matrix(),
            "Samples": self._sample_rows(),
            "About": self._about(),
        }
        for name, rows in sheets.items():
            self._begin(name, next(rows))
            while some := list(islice(rows, _ROWS_AT_ONCE)):
                yield self._workbook.add_rows(some)
        yield self._workbook.finish()

    def close(self) -> None:
        self._workbook.close()

    def _begin(self, name: str, header: tuple[str, ...]) -> None:
        widths = [32 if title in _WIDE else min(max(len(title) + 5, 12), 40) for title in header]
        self._workbook.begin_sheet(name, header, widths)

    def _sample_rows(self) -> Iterator[tuple]:
        yield "sample", "records", *_STATUSES, "gene_source", "translation_table"
        for name, tally in self._samples.items():
            statuses = (sum(count for key, count in tally.items() if key[0] == each) for each in _STATUSES)
            sources, codes = (
                ";".join(sorted({str(key[n]) for key in tally if key[n]})) or None for n in (1, 2)
            )
            yield name or UNNAMED, tally.total(), *statuses, sources, codes

    def _about(self) -> Iterator[tuple]:
        manifest = self.model.manifest
        yield "property", "value"
        yield "program", self.program
        yield "model", self.model_name
        yield "method", manifest["method"]
        yield "proteins", manifest["proteins"]
        yield "families", len(self.model.families)
        for name in "credit", "caveat":
            if text := manifest["source"].get(name):
                yield name, text

"""Protein classification for Python programs."""

import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from classifier.core.drafts import replacing
from classifier.core.options import Options
from classifier.core.progress import Progress, silent
from classifier.core.threads import Cores, core_count
from classifier.errors import InputError
from classifier.model import Model, installed
from classifier.output.formats import FORMATS, write_each
from classifier.output.predictions import Prediction
from classifier.output.results import Results
from classifier.reading import objects
from classifier.reading.queries import Outcome, Queries
from classifier.reading.samples import open_samples
from classifier.reading.unpacking import Input
from classifier.upgrade import open_current

PathLike = os.PathLike[str] | str


def load_model(path: Path | str | None = None) -> Model:
    """An installed model as `NAME[:VERSION]`, a folder or an archive. By default, as `ratvec classify`."""
    model = open_model(find_model(path))
    model.validate()
    return model


def find_model(name: Path | str | None) -> Path | None:
    """None is the starter that ships with the program."""
    if name is None:
        return installed.default()
    if (
        name == "starter"
        and not Path(name).exists()
        and all(each.name != name for each in installed.listing())
    ):
        return None
    return installed.locate(name)


def open_model(path: Path | None, progress: Progress = silent) -> Model:
    from classifier import starter

    return open_current(path or starter.starter_model(progress), progress)


def classify_records(
    model: Model, records: Iterable[Any], *, threads: int | None = None, **options: Any
) -> Iterator[Prediction]:
    """Stream a prediction for each Biopython record, sequence or string, or for each gene that it holds."""
    from classifier.methods.classifying import classify

    if isinstance(records, str | Path) or hasattr(records, "translate") or hasattr(records, "readline"):
        raise InputError("Give several records, such as SeqIO.parse(path, 'fasta') or [record].")
    chosen = Options(**options)

    def predictions(records: Iterator[Any]) -> Iterator[Prediction]:
        first = list(islice(records, 1))
        if not first or objects.are_proteins(first[0], chosen):
            yield from chain.from_iterable(
                classify(model, objects.as_records(chain(first, records)), chosen, threads)
            )
            return
        with tempfile.TemporaryFile() as file:
            objects.write_nucleotides(first[0], records, file)
            yield from Classification(model, [("", file)], chosen, threads)

    return predictions(iter(records))


def classify_files(
    model: Model, inputs: PathLike | Iterable[PathLike], *, threads: int | None = None, **options: Any
) -> "Classification":
    """Files, folders or archives, as `ratvec classify` reads them. See `Options`."""
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return Classification(model, list(map(Path, paths)), Options(**options), threads)


class Classification:
    """Iterate over it for the predictions, or write it. Each does the work, in flat memory."""

    def __init__(self, model: Model, inputs: list[Input], options: Options, threads: int | None) -> None:
        self._model, self._inputs, self._options, self._threads = model, inputs, options, threads
        self.samples: list[Outcome] = []  # Those read so far.

    def __iter__(self) -> Iterator[Prediction]:
        return chain.from_iterable(self._batches())

    def write(self, **paths: PathLike) -> None:
        """Such as `write(tsv="genes.tsv", matrix="families.matrix.tsv")`. A refusal replaces no file."""
        if unknown := paths.keys() - FORMATS:
            raise InputError(f"There is no format {min(unknown)!r}. Choose from: {', '.join(FORMATS)}.")
        with ExitStack() as stack:
            files = [(format, stack.enter_context(replacing(Path(path)))) for format, path in paths.items()]
            write_each(self._batches(), files)

    def _batches(self) -> Iterator[Results]:
        self.samples, cores = [], Cores(self._threads or core_count())
        with (
            open_samples(self._inputs, self._options) as samples,
            closing(Queries(samples, self._options, cores, self._report)) as queries,
        ):
            yield from classify_queries(self._model, queries, self._options, cores)

    def _report(self, outcome: Outcome) -> None:
        self.samples.append(outcome)
        if problem := outcome.refusal or outcome.taken.partition(". ")[2]:  # A second sentence is a doubt.
            warnings.warn(f"{outcome.name or 'The input'}: {problem}", stacklevel=2)


def classify_queries(model: Model, queries: Queries, options: Options, cores: Cores) -> Iterator[Results]:
    """At least one batch, as the writers need."""
    from classifier.methods.classifying import classify, classify_batch

    yield from classify(model, queries.records(), options, cores)
    if not queries.total:
        yield classify_batch(model, [], options)

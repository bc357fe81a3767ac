"""Protein classification for Python programs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from classifier.core.options import Options
from classifier.core.records import Record
from classifier.errors import InputError
from classifier.methods.classifying import classify
from classifier.model import Model
from classifier.output.predictions import Prediction
from classifier.reading.fasta import make_record
from classifier.starter import starter_model
from classifier.upgrade import open_current


def load_model(path: Path | str | None = None) -> Model:
    """A folder from `ratvec build`, or else the starter model, which is built when first needed."""
    model = open_current(starter_model() if path is None else path)
    model.validate()
    return model


def classify_records(
    model: Model, records: Iterable[Any], *, threads: int | None = None, **options: Any
) -> Iterator[Prediction]:
    """Stream a prediction for each Biopython record, sequence or string, in order. See `Options`."""
    if isinstance(records, str | Path) or hasattr(records, "translate") or hasattr(records, "readline"):
        raise InputError("Give several records, such as SeqIO.parse(path, 'fasta') or [record].")
    tidied = (_tidy(number, record) for number, record in enumerate(records, 1))
    batches = classify(model, tidied, Options(**options), threads)
    return (prediction for batch in batches for prediction in batch)


def _tidy(number: int, record: Any) -> Record:
    if not hasattr(record, "seq"):
        return make_record(number, f"sequence_{number}", str(record))
    # Biopython repeats the id in the description of a FASTA record, and has stand-ins for both.
    name = "" if record.id in (None, "<unknown id>") else record.id
    description = record.description.removeprefix("<unknown description>")
    header = description if description.split()[:1] == [name] else f"{name} {description}"
    return make_record(number, header if name else "", str(record.seq or ""))

"""Protein classification for Python programs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from classifier.classify import classify
from classifier.errors import InputError
from classifier.model import Model
from classifier.predictions import DEFAULT_NEIGHBOURS, MAX_NEIGHBOURS, Prediction
from classifier.proteins import Record
from classifier.reading.fasta import make_record
from classifier.starter import starter_model


def load_model(path: Path | str | None = None) -> Model:
    """A folder from `ratvec build`, or else the starter model, which is built when first needed."""
    model = Model.open(starter_model() if path is None else path)
    model.validate()
    return model


def classify_records(
    model: Model,
    records: Iterable[Any],
    *,
    neighbours: int = DEFAULT_NEIGHBOURS,
    sensitive: bool = False,
    threads: int | None = None,
) -> Iterator[Prediction]:
    """Stream a prediction for each Biopython record, sequence or string, in order."""
    if isinstance(records, str | Path) or hasattr(records, "translate") or hasattr(records, "readline"):
        raise InputError("Give several records, such as SeqIO.parse(path, 'fasta') or [record].")
    if not 1 <= neighbours <= MAX_NEIGHBOURS:
        raise InputError(f"Ask for 1 to {MAX_NEIGHBOURS} neighbours.")
    tidied = (_tidy(number, record) for number, record in enumerate(records, 1))
    batches = classify(model, tidied, neighbours=neighbours, sensitive=sensitive, threads=threads)
    return (prediction for batch in batches for prediction in batch)


def _tidy(number: int, record: Any) -> Record:
    if not hasattr(record, "seq"):
        return make_record(number, f"sequence_{number}", str(record))
    # Biopython repeats the id in the description of a FASTA record, and has stand-ins for both.
    name = "" if record.id in (None, "<unknown id>") else record.id
    description = record.description.removeprefix("<unknown description>")
    header = description if description.split()[:1] == [name] else f"{name} {description}"
    return make_record(number, header if name else "", str(record.seq or ""))

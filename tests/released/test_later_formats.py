"""What a later release stored is refused by name, and never misread."""

import io

import numpy as np
import orjson
import pytest

from classifier.core.records import Record, pack_records, unpack_records
from classifier.errors import TooNewError
from classifier.methods.classifying import classify_batch
from classifier.model import installed
from classifier.output.results import Results
from ratvec_site.jobs import table

RECORDS = [Record(1, "a", "", "MKVLAAGIVGLLLAQW", 16)]


def refused():
    return pytest.raises(TooNewError, match=r"format 99.*Upgrade RatVec Service")


def test_records():
    with refused():
        unpack_records(orjson.dumps(orjson.loads(pack_records(RECORDS)) | {"format_version": 99}))


def test_results(small_model):
    stored = dict(np.load(io.BytesIO(classify_batch(small_model, RECORDS).to_bytes())))
    np.savez(later := io.BytesIO(), **stored | {"version": 99})
    with refused():
        Results.from_bytes(later.getvalue(), small_model)


def test_a_table(small_model, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(table.layout, "FORMAT_VERSION", 99)
        stored = table.build(classify_batch(small_model, RECORDS), sketched=False)
    with refused():
        table.Table(stored)


def test_the_listing_of_models(tmp_path, monkeypatch):
    monkeypatch.setenv("RATVEC_DATA_DIR", str(tmp_path))
    (tmp_path / installed.LISTING).write_text('{"format_version": 99}')
    with refused():
        installed.default()

"""Fuzzes a reader with atheris: any bytes must give a sound result or an InputError.

pip install atheris
python fuzz/readers.py fasta|sample|labels|reference|archive|model [libFuzzer's options]
"""

import gzip
import io
import json
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["classifier"], exclude=["classifier.core"]):
    from classifier.core.options import Options
    from classifier.core.records import Record
    from classifier.core.references import Reference
    from classifier.errors import InputError
    from classifier.model import KIND, Model, store
    from classifier.model.archive import export_model, import_model
    from classifier.output.formats import FORMATS
    from classifier.reading import bundles  # noqa: F401  Else imported late, and not instrumented.
    from classifier.reading.fasta import read_fasta
    from classifier.reading.references import read_reference
    from classifier.reading.samples import read_sample

ROOT = Path(__file__).parents[1]
INPUTS = ROOT / "tests" / "inputs"
SCRATCH = Path(tempfile.mkdtemp(prefix="ratvec-fuzz-"))  # Keeps the corpus and any finding.
PROTEIN = "MSDKIIHLTDDSFDTDVLKADGAILVDFWAEWCGPCKMIAPILDEIADEYQGKLTVAKLN"
TABLES = [
    "Title;;\nID;Family;Start;End\nP0A7V8;PF00163.2;1;50\nP0AA25;a b;1.0;2E+01\n",
    'id,family,family name\nP0A7V8,"x;y","a ""b"""\n',
    "Orthogroup\ta\tb\nOG1\tP0A7V8, x\tP0AA25\n",
    "P0A7V8\tP0A7V8\nP0A7V8\tP0AA25\n",
    "family,parent,go\nPF00163,wide,GO:0003723\n",
    ">Cluster 0\n0\t60aa, >P0A7V8... *\n",
    f"P0A7V8\t{'0' * 32}\t206\tPfam\tPF00163\tS4\t3\t95\t1E-9\tT\t01-01-2024\tIPR001912\tS4\tGO:0003723\n",
    "#query\teggNOG_OGs\tGOs\tKEGG_ko\nP0A7V8\tCOG0522@1|root\t-\tko:K02986\n",
    "P0A7V8 - 206 S4 PF00163.1 90 1e-9 50.0 0.1 1 1 1e-9 1e-9 50.0 0.1 1 90 3 95 3 95 0.9 -\n",
    "PF00163\tCL0492\tS4\tRibosomal_S4\tText\n",
]
SOURCES = [
    f">a PF00001;PF00002 text\n{PROTEIN}\n"
    f">b/1-60 b.1 PF10417.10;name;\n{PROTEIN}K\n>c a.1.1.1 (A:)\n{PROTEIN}",
    f">W.1|1|1|g|f|x|2|A|B|a_name\n{PROTEIN}\n",
    f">gnl|TC-DB|P1|1.A.1.1.1 Name OS=Some one GN=g\n{PROTEIN}\n",
    f">a 1.1.1.1~~~gene~~~name\n{PROTEIN}\n",
    f">A.1|GH5_4|3.2.1.4\n{PROTEIN}\n",
    f">gene_1_AB123456\nATG{'GCTCTG' * 9}TAA\n",
    f"Entry\tSequence\tPfam\tFragment\tStart\tEnd\nP1\t{PROTEIN}\tPF00017;\t\t1\t9\n",
    f"# STOCKHOLM 1.0\n#=GF ID x\n#=GF AC PF02184.18\na/1-9  {PROTEIN}..-\n//\n",
    f"ID   A  Reviewed; 60 AA.\nAC   P1;\nDR   Pfam; PF00085; Trx; 1.\nSQ   SEQUENCE\n     {PROTEIN}\n//\n",
]


def fasta(data: bytes) -> None:
    _check_records(read_fasta(io.BytesIO(data)))


def sample(data: bytes) -> None:
    """Any kind of input to a job: proteins, genes, contigs or an annotated genome."""
    with read_sample(io.BytesIO(data), "sample") as reading:
        _check_records(reading.records())


def _check_records(records: Iterable[Record]) -> None:
    for number, record in enumerate(records, 1):
        assert record.number == number and record.id.split() == [record.id] and record.note.isprintable()
        assert "\0" not in record.id + record.description and (record.note or not record.skipped)
        assert set(record.sequence) <= set("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
        assert record.skipped or record.length == len(record.sequence)


def labels(data: bytes) -> None:
    (path := SCRATCH / "table").write_bytes(data)
    with suppress(InputError):
        _check(read_reference([INPUTS / "clean.fasta"], labels=path))
    (labelled := SCRATCH / "labelled").write_text(f">a PF00163\n{PROTEIN}\n")
    _check(read_reference([labelled], families=path))


def reference(data: bytes) -> None:
    (path := SCRATCH / "reference").write_bytes(data)
    _check(read_reference([path]))


def _check(reference: Reference) -> None:
    assert reference.proteins or reference.hmms
    for *texts, notes in reference.families.values():
        assert "".join([*texts, *map("".join, notes)]).isprintable()
    for protein in reference.proteins:
        assert protein.id.split() == [protein.id] and protein.sequence.isalpha()
        assert "".join(map("".join, protein.annotations)).isprintable()
        for family, start, end in protein.labels:
            assert family and family.isprintable() and ";" not in family
            assert start == end == 0 or 1 <= start <= end <= len(protein.sequence)


def archive(data: bytes) -> None:
    shutil.rmtree(folder := SCRATCH / "imported", ignore_errors=True)
    import_model(io.BytesIO(data), folder)


def model(data: bytes) -> None:
    """Forge a model with true checksums. If it is accepted, it must classify without a crash.

    The checks on arrays stay uninstrumented: under atheris they use ever more memory.
    """
    from classifier.methods.classifying import classify_batch

    choices, genuine = atheris.FuzzedDataProvider(data), _small_model()
    manifest, arrays = json.loads(json.dumps(genuine.manifest)), genuine.arrays()
    name = choices.PickValueInList(sorted(arrays))
    match choices.ConsumeIntInRange(0, 3):
        case 0:
            arrays[name] = np.atleast_1d(arrays[name])[: choices.ConsumeIntInRange(-3, 3)]
        case 1:
            holder, key = manifest, choices.PickValueInList(sorted(manifest))
            while isinstance(inner := holder[key], dict | list) and inner and choices.ConsumeBool():
                holder, key = (
                    inner,
                    choices.PickValueInList(list(inner if isinstance(inner, dict) else range(len(inner)))),
                )
            holder[key] = choices.PickValueInList(
                [None, -1, 10**30, float("nan"), "", "\ud800", "a;b", [], {}, [[]]]
            )
        case _:
            arrays[name] = arrays[name].copy()
            cells = arrays[name].reshape(-1).view(np.uint8)
            while choices.remaining_bytes() and len(cells):
                cells[choices.ConsumeIntInRange(0, len(cells) - 1)] = choices.ConsumeIntInRange(0, 255)
    forged = Model.assemble(manifest, arrays)
    forged.validate()
    with (INPUTS / "clean.fasta").open("rb") as file:
        results = classify_batch(forged, list(read_fasta(file)), Options(sensitive=choices.ConsumeBool()))
    for format in FORMATS.values():
        b"".join(format.write([results]))


@cache
def _small_model() -> Model:
    from classifier.methods.building import build

    data = ROOT / "tests" / "reference"
    starter = read_reference([data / "reference.fasta.xz"], labels=data / "domains.tsv.xz")
    chosen = [
        protein for protein in starter.proteins if {"PF00085", "PF00186", "PF00044"} & set(protein.families)
    ]
    build(Reference(chosen[::3])).save(SCRATCH / "genuine")
    genuine = Model.open(SCRATCH / "genuine")
    genuine.validate()
    return genuine


def _seeds(target: str) -> list[bytes]:
    if target == "archive":
        store.save(folder := SCRATCH / "seed", KIND, {}, {"starts": np.arange(3)})
        export_model(folder, file := io.BytesIO())
        return [file.getvalue()]
    if target in ("fasta", "sample"):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as bundle:
            bundle.writestr("a.faa", SOURCES[0])
        samples = [path.read_bytes() for path in INPUTS.rglob("*") if path.is_file()]
        return [*samples, file.getvalue(), gzip.decompress((INPUTS / "bins.tar.gz").read_bytes())]
    if target == "model":
        return [bytes(range(16))]
    return [text.encode() for text in {"labels": TABLES, "reference": SOURCES}[target]]


def main() -> None:
    target = {run.__name__: run for run in (fasta, sample, labels, reference, archive, model)}[sys.argv[1]]
    (corpus := SCRATCH / "corpus").mkdir()
    for number, seed in enumerate(_seeds(sys.argv[1])):
        (corpus / str(number)).write_bytes(seed)

    def run(data: bytes) -> None:
        with suppress(InputError):
            target(data)

    # A file among the options is a finding to run again.
    inputs = [] if any(not option.startswith("-") for option in sys.argv[2:]) else [str(corpus)]
    atheris.Setup([sys.argv[0], f"-artifact_prefix={SCRATCH}/", *sys.argv[2:], *inputs], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

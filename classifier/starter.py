"""The reference that ships with the package, and its model."""

import zlib
from pathlib import Path

from classifier.core.folders import kept
from classifier.core.progress import Progress, silent
from classifier.core.references import Reference
from classifier.model import Model
from classifier.upgrade import built_once, recipe

_DATA = Path(__file__).parent / "data"
EXAMPLE = _DATA / "example.fasta"
SOURCE = {
    "name": "Starter reference",
    # Starters are told apart by this, so it changes whenever the data does.
    "release": "Edition 2: Swiss-Prot 2014_01, Pfam up to 38.0",
    "credit": (
        "Sequences: UniProt Consortium (CC BY 4.0). Families: Pfam and InterPro, EMBL-EBI (CC0). "
        "Terms: Gene Ontology Consortium (CC BY 4.0). Human genes: org.Hs.eg.db (Artistic 2.0)."
    ),
    "caveat": (
        "The starter model has about a third of Pfam, mostly families of bacteria, fungi and animals. "
        "A protein whose own family is missing stays unassigned, or can be given a related one."
    ),
}


def starter_model(progress: Progress = silent) -> Path:
    """The model's folder. It is built when first needed."""

    def make() -> Model:
        progress("Reading the starter reference", 0.0)
        from classifier.methods.building import build

        return build(starter_reference(), source=SOURCE, progress=progress)

    edition = zlib.crc32(SOURCE["release"].encode())
    return built_once(kept(f"starter-{edition:08x}-{recipe('default')}"), make)


def starter_reference() -> Reference:
    from classifier.reading.references import read_reference

    sources = [_DATA / name for name in ("profiles.h3m.xz", "proteins.tsv.xz", "go.obo.xz")]
    return read_reference(sources, labels=_DATA / "domains.tsv.xz", families=_DATA / "families.tsv.xz")

"""The reference that ships with the package, and its model."""

from pathlib import Path

from classifier.core.folders import kept
from classifier.core.progress import Progress, silent
from classifier.model import Model
from classifier.upgrade import built_once, recipe

_DATA = Path(__file__).parent / "data"
EXAMPLE = _DATA / "example.fasta"
SOURCE = {
    "name": "Starter reference",
    "release": "Swiss-Prot 2014_01, Pfam 35.0",
    "credit": "Sequences: UniProt Consortium (CC BY 4.0). Families: Pfam, EMBL-EBI (CC0).",
    "caveat": (
        "The starter model covers about a tenth of Pfam. Much of a proteome stays unassigned, "
        "and a protein whose own family is missing can be given a related one."
    ),
}


def starter_model(progress: Progress = silent) -> Path:
    """The model's folder. It is built when first needed."""

    def make() -> Model:
        progress("Reading the starter reference", 0.0)
        from classifier.methods.building import build
        from classifier.reading.references import read_reference

        return build(
            read_reference(
                [_DATA / "reference.fasta.xz"],
                labels=_DATA / "domains.tsv.xz",
                families=_DATA / "families.tsv",
            ),
            source=SOURCE,
            progress=progress,
        )

    return built_once(kept(f"starter-1-{recipe('default')}"), make)

"""The reference that ships with the package, and its model."""

from pathlib import Path

from filelock import FileLock

from classifier.folders import data_dir
from classifier.progress import Progress, silent
from classifier.store import FORMAT_VERSION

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
    """The model's folder. Whoever needs it first builds it, and the others wait."""
    folder = data_dir() / f"starter-{FORMAT_VERSION}"
    if not folder.exists():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                progress("Reading the starter reference", 0.0)
                from classifier.build import build
                from classifier.reading.references import read_reference

                tables = {"labels": _DATA / "domains.tsv.xz", "families": _DATA / "families.tsv"}
                reference = read_reference([_DATA / "reference.fasta.xz"], **tables)
                build(reference, source=SOURCE, progress=progress).save(folder)
    return folder

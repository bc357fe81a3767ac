"""Both fetches, from the first request to the stored model, against a loopback stand-in for the publishers.

    python -m benchmarks.fetches DATA [swissprot] [pfam] [--share S]

The proteins, their labels, the clans and the GO mapping are real. The proteins' functions and InterPro's
entries are made up. The starter's profiles are padded to Pfam's size, and the seeds are drawn from them.
"""

import argparse
import gzip
import os
import resource
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import datasets, hmmer
from benchmarks.programs import RATVEC, run
from classifier.core.references import Family, Label, Protein, Reference
from classifier.reading.hmms import read_hmms
from tests import services, uniprot

SEED_MEMBERS = 60  # About Pfam's mean.


def drawn_members(hmm, random: np.random.Generator) -> list[str]:
    bounds = np.asarray(hmm.match_emissions)[1:].cumsum(axis=1)[:, :-1]
    drawn = (random.random((SEED_MEMBERS, len(bounds), 1)) > bounds).sum(axis=2)
    return [row.tobytes().decode() for row in datasets.AMINO_ACIDS[drawn]]


def published(data: Path, library: Path, share: float) -> tuple[Reference, dict[str, bytes]]:
    entries = datasets.read(data / "reference.fasta.xz")[:: round(1 / share)]
    proteins = [Protein(e.id, e.sequence, tuple(map(Label, sorted(e.families)))) for e in entries]
    with tempfile.NamedTemporaryFile() as padded:
        hmmer.write_library(Path(padded.name), hmmer.PFAM_COLUMNS, round(1 / share), library)
        hmms, families = read_hmms(Path(padded.name))
    for line in gzip.decompress((data / "Pfam-A.clans.tsv.gz").read_bytes()).decode().splitlines():
        id, clan, _, name, description = line.split("\t")
        families[id] = Family(id, name, description, clan)
    random = np.random.default_rng(0)
    seeds = ((id, drawn_members(hmm, random)) for id, hmm in hmms.items())
    files = uniprot.family_files(list(families.values()), list(hmms.values()), seeds)
    print(f"{len(proteins):,} proteins; {len(hmms):,} profiles, {sum(h.M for h in hmms.values()):,} columns")
    return Reference(proteins), files | {"pfam2go": gzip.decompress((data / "pfam2go.gz").read_bytes())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("sources", nargs="*", default=["swissprot", "pfam"], metavar="SOURCE")
    parser.add_argument("--share", type=float, default=1, help="of the proteins and profiles; default: 1")
    parser.add_argument("--library", type=Path, default=hmmer.PROFILES, help="other real profiles")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a data folder that keeps the models")
    args = parser.parse_args()
    with (
        uniprot.serving(*published(args.data / "pfam", args.library, args.share)) as mock,
        tempfile.TemporaryDirectory() as scratch,
    ):
        mock.page_size, folder = 500, args.keep or Path(scratch)
        variables = services.clean_environment() | {"RATVEC_DATA_DIR": str(folder)}
        os.environ.clear()
        os.environ.update(variables | {f"RATVEC_{name}": url for name, url in mock.settings.items()})
        print("| Fetch | Seconds | CPU seconds | Peak memory, MB | Model, MB |\n|---|---|---|---|---|")
        for source in args.sources:
            cpu, size = cpu_seconds(), megabytes(folder / "files")
            cost = run(RATVEC, "models", "fetch", source)
            figures = cost.seconds, cpu_seconds() - cpu, cost.megabytes, megabytes(folder / "files") - size
            print(f"| {source} |", *(f"{figure:,.0f} |" for figure in figures))


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6


if __name__ == "__main__":
    main()

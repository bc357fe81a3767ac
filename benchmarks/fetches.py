"""Both fetches, from the first request to the stored model, against a loopback stand-in for the publishers.

    python -m benchmarks.fetches DATA LIBRARY [pfam] [swissprot] [--share S]

The proteins, their labels, the clans and the GO mapping are real. The proteins' functions and InterPro's
entries are made up. LIBRARY, a HMMER file, is padded to Pfam's size, and the seeds are drawn from it.
"""

import argparse
import gzip
import itertools
import os
import resource
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.programs import RATVEC, run
from classifier.core.references import Family, Label, Protein, Reference
from classifier.reading.hmms import read_hmms
from tests import services, uniprot

COLUMNS, SEED_MEMBERS = 4_000_000, 60  # About Pfam's length, and its mean seed alignment.


def drawn_members(hmm, random: np.random.Generator) -> list[str]:
    bounds = np.asarray(hmm.match_emissions)[1:].cumsum(axis=1)[:, :-1]
    drawn = (random.random((SEED_MEMBERS, len(bounds), 1)) > bounds).sum(axis=2)
    return [row.tobytes().decode() for row in datasets.AMINO_ACIDS[drawn]]


def pad(hmms: dict, columns: float) -> None:
    """Add copies with shuffled columns, each as a family of its own, until the library is that long."""
    random, originals = np.random.default_rng(0), itertools.cycle(list(hmms.values()))
    columns -= sum(hmm.M for hmm in hmms.values())
    while columns > 0:
        copy = next(originals).copy()
        emissions = np.asarray(copy.match_emissions)
        emissions[1:] = random.permutation(emissions[1:])
        copy.name = copy.accession = f"PF{50_000 + len(hmms)}"
        copy.set_consensus()
        hmms[copy.name] = copy
        columns -= copy.M


def published(data: Path, library: Path, share: float) -> tuple[Reference, dict[str, bytes]]:
    entries = datasets.read(data / "reference.fasta.xz")[:: round(1 / share)]
    proteins = [Protein(e.id, e.sequence, tuple(map(Label, sorted(e.families)))) for e in entries]
    hmms, families = read_hmms(library)
    hmms = dict(list(hmms.items())[:: round(1 / share)])
    pad(hmms, share * COLUMNS)
    families |= {id: Family(id, id, "A shuffled copy") for id in hmms.keys() - families.keys()}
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
    parser.add_argument("library", type=Path, metavar="LIBRARY")
    parser.add_argument("sources", nargs="*", default=["swissprot", "pfam"], metavar="SOURCE")
    parser.add_argument("--share", type=float, default=1, help="of the proteins and profiles; default: 1")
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

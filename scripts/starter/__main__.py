"""Make the starter's files in classifier/data, from packages of PyPI and Debian 12.

    python -m scripts.starter FOLDER

FOLDER keeps the downloads, about 1.5 GB unpacked. It needs apt-get and DIAMOND.
"""

import argparse
import lzma
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from classifier.core.references import Family, Label
from classifier.reading import limits
from scripts.starter import choosing, sources

_ROOT = Path(__file__).parents[2]
# A few proteins of each 30%-identity cluster of Swiss-Prot, which the tests use too. Only their ids are read.
_SAMPLE = _ROOT / "tests" / "reference" / "reference.fasta.xz"
_LONGEST = 2500  # Longer proteins are kept only for a family that has no shorter one.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--out", type=Path, default=_ROOT / "classifier" / "data")
    args = parser.parse_args()
    sources.fetch(args.folder)
    hmms, named = sources.pfam_profiles(args.folder)
    entries, ontology = sources.interpro(args.folder), sources.ontology(args.folder)
    sequences, terms = sources.swissprot(args.folder)
    # A family that InterPro does not list has mostly been withdrawn from Pfam.
    genes = {
        accession: gene._replace(families=frozenset(f for f in gene.families if f in entries or f in hmms))
        for accession, gene in sources.human_genes(args.folder).items()
        if accession in sequences
    }
    go = {accession: ontology.specific(terms[accession]) for accession in sequences}
    enzymes = {accession: name for accession in sequences if (name := ontology.enzyme(go[accession]))}
    labels = choose(sequences, genes, enzymes, hmms, args.folder)

    proteins = []
    # Relatives side by side compress better.
    for accession in sorted(labels, key=lambda a: (sorted({label.family for label in labels[a]}), a)):
        gene = genes.get(accession)
        names = [enzymes.get(accession, ""), "", "", ""]
        if gene:
            names = [gene.name, gene.symbol, "Homo sapiens", ";".join(gene.ec)]
        proteins.append((accession, *names, go[accession], sequences[accession]))
    families = []
    for key in sorted({*hmms, *(label.family for own in labels.values() for label in own)}):
        entry = entries.get(key, {"accession": "", "name": "", "go_terms": []})
        family = named.get(key, Family(key, entry["name"]))
        own = ontology.specific(term["accession"] for term in entry["go_terms"])
        families.append((key, family.name, family.description, entry["accession"], entry["name"], own))
    used = set(";".join([*(go[a] for a in labels), *(family[-1] for family in families)]).split(";")) - {""}

    domains = (
        (accession, family, start or "", end or "")
        for accession, *_ in proteins
        for family, start, end in labels[accession] or [Label("-")]
    )
    write_table(args.out / "proteins.tsv.xz", "id product gene organism ec go sequence", proteins)
    write_table(args.out / "domains.tsv.xz", "id family start end", domains)
    write_table(args.out / "families.tsv.xz", "family name description interpro interpro_name go", families)
    with lzma.open(args.out / "go.obo.xz", "wt") as file:
        file.write("format-version: 1.2\n")
        file.writelines(f"\n[Term]\nid: {term}\nname: {ontology.names[term]}\n" for term in sorted(used))
    with lzma.open(args.out / "profiles.h3m.xz", "wb", preset=6) as packed:
        for hmm in hmms.values():
            rounded(hmm).write(packed, binary=True)
    print(f"{len(proteins):,} proteins, {len(families):,} families, {len(hmms):,} profiles")


def choose(
    sequences: dict[str, str],
    genes: dict[str, sources.Gene],
    enzymes: dict[str, str],
    hmms: dict[str, Any],
    folder: Path,
) -> dict[str, list[Label]]:
    """The labels of each protein that is kept. A known non-member has none."""
    shortest = {
        family: accession
        for accession in sorted(genes, key=lambda a: -len(sequences[a]))
        for family in genes[accession].families
    }
    usable = {a: s for a, s in sequences.items() if limits.MIN_RESIDUES <= len(s) <= _LONGEST}
    humans = sorted({*(genes.keys() & usable.keys()), *(shortest[f] for f in shortest.keys() - hmms.keys())})
    taken = {sequences[accession] for accession in humans}
    others = {a: s for s, a in {s: a for a, s in usable.items() if s not in taken}.items()}

    # A family without a profile is known only by its proteins, so it needs them from other species too.
    unprofiled = {a: sequences[a] for a in humans if genes[a].families - hmms.keys()}
    orthologues, resembling = choosing.find_orthologues(unprofiled, others, folder)
    listed = {a: genes[a].families for a in humans if genes[a].families}
    published = choosing.without_strays(listed, sequences, folder)
    spread = choosing.spread_orthologues(orthologues, published)
    published |= {accession: published[human] for accession, (human, _) in orthologues.items()}

    def labelled(accessions: Iterable[str]) -> dict[str, list[Label]]:
        own = {accession: sequences[accession] for accession in sorted(accessions)}
        matches = choosing.match_profiles(hmms, own)
        return {a: choosing.label(matches[a], published.get(a), hmms) for a in own}

    with lzma.open(_SAMPLE, "rt") as lines:
        sample = {line[1:].split()[0] for line in lines if line.startswith(">")}
    labels = labelled({*humans, *spread, *(a for a in sample if a in usable and usable[a] not in taken)})
    matches = choosing.match_profiles(choosing.lacking_members(hmms, labels.values()), others)
    labels |= labelled(set(choosing.clear_members(matches)) - labels.keys())
    named = set(choosing.one_for_each({a: enzymes[a] for a in enzymes.keys() & others.keys()}))
    labels |= labelled(named - labels.keys())
    # A protein without a match may be of a family that has no profile, unless it is like none of theirs.
    outsiders = {a for a in humans if not genes[a].families} | (named - resembling)
    return {accession: own for accession, own in labels.items() if own or accession in outsiders}


def rounded(hmm: Any) -> Any:
    """With eight bits to a probability, so that the file packs well. A score moves by under 0.1 bits."""
    emissions, steps = np.asarray(hmm.match_emissions), np.asarray(hmm.transition_probabilities)
    for values in (emissions, steps):
        bits = values.view(np.uint32)
        bits[:] = (bits + 0x8000) & 0xFFFF0000
    # Nearly every column takes the likeliest step, so its errors would add up.
    for likeliest, rest in ((0, [1, 2]), (3, [4]), (5, [6])):
        steps[:, likeliest] = np.maximum(1 - steps[:, rest].sum(axis=1), 0)
    np.asarray(hmm.insert_emissions)[:] = 1 / emissions.shape[1]  # No search reads them.
    return hmm


def write_table(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    with lzma.open(path, "wt") as file:
        file.writelines("\t".join(map(str, row)) + "\n" for row in (header.split(), *rows))


if __name__ == "__main__":
    main()

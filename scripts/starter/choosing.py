"""Which of Swiss-Prot's proteins the starter keeps, and their families."""

import subprocess
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from classifier.core.references import Label
from classifier.core.sequences import Sequences
from classifier.core.threads import ordered_map
from classifier.profiles.preparing import prepare
from classifier.profiles.search import search

_BATCH = 2000
_LEAST_IDENTITY = 30  # Percent, of an orthologue.
# The least share of a protein that is aligned, and the most residues that are not.
_END_TO_END, _NO_ROOM = (0.75, 120), (0.8, 30)
_CLOSE = 75  # Percent identity, of a paralogue that would show the same families.
_SEVERAL = 3
_IDENTITY_STEPS = 38, 48, 60, 75  # One orthologue is kept under each. Closer ones would add nothing.
_MEMBERS = 4  # Wanted for each profile.
_CLEAR_MARGIN = 10  # Bits over the threshold. Weaker matches are often of a sister family that is missing.


class Match(NamedTuple):
    label: Label
    margin: float


class Orthologue(NamedTuple):
    human: str
    identity: float


class _Hit(NamedTuple):
    query: str
    target: str
    identity: float
    span: int  # On the query.
    target_span: int


def in_drawn_order(accessions: Iterable[str]) -> list[str]:
    """As if at random, and the same in every run."""
    return sorted(accessions, key=lambda accession: (zlib.crc32(accession.encode()), accession))


def one_for_each(kinds: Mapping[str, Hashable]) -> list[str]:
    """Of accessions with their kinds."""
    return list({kinds[accession]: accession for accession in reversed(in_drawn_order(kinds))}.values())


def match_profiles(hmms: dict[str, Any], sequences: dict[str, str]) -> dict[str, list[Match]]:
    """No source gives clans, so all profiles compete for residues."""
    library, families, accessions = prepare(hmms, np.zeros(len(hmms))), list(hmms), list(sequences)
    batches = [accessions[start : start + _BATCH] for start in range(0, len(accessions), _BATCH)]
    tables = ordered_map(
        lambda own: search(library, Sequences.of([sequences[a] for a in own])).table, batches, None
    )
    matches = defaultdict(list)
    for batch, table in zip(batches, tables, strict=True):
        won = table[table["passes"] & ~table["lost"]]
        for query, profile, start, end, margin in won[
            ["query", "profile", "start", "end", "margin"]
        ].tolist():
            matches[batch[query]].append(Match(Label(families[profile], start + 1, end), margin))
    return matches


def _hits(queries: dict[str, str], targets: dict[str, str], out: Path) -> list[_Hit]:
    """DIAMOND's, best first. They are kept in `out`."""
    if not out.exists():
        for name, sequences in (("queries", queries), ("targets", targets)):
            (out.parent / f"{name}.fasta").write_text("".join(f">{a}\n{s}\n" for a, s in sequences.items()))
        columns = "qseqid sseqid pident bitscore qstart qend sstart send"
        for command in (
            "makedb --in targets.fasta -d targets",
            f"blastp -q queries.fasta -d targets -k 150 -e 1e-10 -c 1 -o hits.tsv --outfmt 6 {columns}",
        ):
            subprocess.run(["diamond", *command.split(), "--quiet"], cwd=out.parent, check=True)
        (out.parent / "hits.tsv").rename(out)
    rows = sorted(map(str.split, out.read_text().splitlines()), key=lambda row: (-float(row[3]), row))
    return [
        _Hit(query, target, float(identity), int(end) - int(start) + 1, int(stop) - int(first) + 1)
        for query, target, identity, _, start, end, first, stop in rows
    ]


def _covers(span: int, sequence: str, rule: tuple[float, int]) -> bool:
    return span >= max(rule[0] * len(sequence), len(sequence) - rule[1])


def find_orthologues(
    humans: dict[str, str], others: dict[str, str], folder: Path
) -> tuple[dict[str, Orthologue], set[str]]:
    """The best human protein that each of `others` aligns with from end to end; and all that align at all."""
    found: dict[str, Orthologue] = {}
    hits = _hits(humans, others, folder / "orthologues.tsv")
    for human, other, identity, span, other_span in hits:
        whole = _covers(span, humans[human], _END_TO_END) and _covers(other_span, others[other], _END_TO_END)
        if whole and identity >= _LEAST_IDENTITY:
            found.setdefault(other, Orthologue(human, identity))
    return found, {hit.target for hit in hits}


def without_strays(
    families: dict[str, frozenset[str]], sequences: dict[str, str], folder: Path
) -> dict[str, frozenset[str]]:
    """A gene is listed with the families of all its transcripts, fusions with other genes included.

    So a protein loses a family if it resembles none of that family's several other members, and a close
    paralogue that lacks the family leaves no room for it.
    """
    humans, relatives, covered = {a: sequences[a] for a in families}, defaultdict(set), set()
    for human, other, identity, span, _ in _hits(humans, humans, folder / "paralogues.tsv"):
        if human != other:
            relatives[human] |= families[other]
            if identity >= _CLOSE and _covers(span, humans[human], _NO_ROOM):
                covered.add(human)
    members = Counter(family for own in families.values() for family in own)
    return families | {
        a: frozenset(f for f in families[a] if f in relatives[a] or members[f] <= _SEVERAL) for a in covered
    }


def spread_orthologues(orthologues: dict[str, Orthologue], families: dict[str, frozenset[str]]) -> list[str]:
    """For each set of families that a human protein has, one orthologue from each step of identity."""
    return one_for_each(
        {
            accession: (families[human], int(np.searchsorted(_IDENTITY_STEPS, identity)))
            for accession, (human, identity) in orthologues.items()
            if identity < _IDENTITY_STEPS[-1]
        }
    )


def lacking_members(hmms: dict[str, Any], labels: Iterable[list[Label]]) -> dict[str, Any]:
    members = Counter(family for own in labels for family in {label.family for label in own})
    return {family: hmm for family, hmm in hmms.items() if members[family] < _MEMBERS}


def clear_members(matches: dict[str, list[Match]]) -> list[str]:
    """A few proteins for each family that was matched."""
    members = defaultdict(list)
    for accession in in_drawn_order(matches):
        for family in {match.label.family for match in matches[accession] if match.margin >= _CLEAR_MARGIN}:
            members[family].append(accession)
    return sorted({accession for own in members.values() for accession in own[:_MEMBERS]})


def label(matches: list[Match], published: frozenset[str] | None, profiled: dict[str, Any]) -> list[Label]:
    """Published families, where a protein or its human orthologue has them, overrule the profiles.

    The profiles then only say where a family lies, and that it is absent if they do not find it.
    """
    if published is None:
        return [match.label for match in matches]
    placed = [match.label for match in matches if match.label.family in published]
    return placed + [Label(family) for family in sorted(published) if family not in profiled]

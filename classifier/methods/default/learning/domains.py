"""Inferring where a family lies on proteins that came without coordinates.

A family is what its members have in common: the part of a cluster's centre that the family's other
clusters align with. The clusters that share fewest other families with it tell most.
"""

from itertools import compress

import numpy as np

from classifier.align.alignments import Alignments, stretches
from classifier.align.blosum import BLOSUM62
from classifier.align.targets import Targets
from classifier.methods.trials import Partition
from classifier.model.proteins import Proteins

_SUPPORT = 0.6  # Of the best supported column.
_SHORTEST = 20
_SURE_BITS = 35  # Of a relative whose word counts.
_SPANNED = 0.7  # Of a label's range, by a relative that lacks it.
_DISSENT = 3  # Such relatives for each protein that has the label.
_FAIR_SHARE = 0.6  # Of an equal share: less is more likely a linker than a family's own range.


def locate_domains(
    proteins: Proteins, clusters: Partition, members: Alignments, relatives: Alignments
) -> Proteins:
    located = proteins._replace(domains=proteins.domains.copy())
    own = list(map(located.own_domains, clusters.centres))
    families = [frozenset(domains["family"].tolist()) for domains in own]
    relatives = relatives.take(np.argsort(relatives.table["target"], kind="stable"))
    starts = np.searchsorted(relatives.table["target"], np.arange(len(own) + 1))
    found = relatives.table[["query", "target_start", "target_end"]].tolist()
    sure, sizes = (relatives.bits >= _SURE_BITS).tolist(), np.diff(clusters.starts).tolist()
    for cluster, domains in enumerate(own):
        theirs = slice(starts[cluster], starts[cluster + 1])
        if not domains["exact"].all():
            spans: dict[frozenset[int], list[tuple[int, int]]] = {}
            for other, start, end in found[theirs]:
                spans.setdefault(families[cluster] & families[other], []).append((start, end))
            _locate(domains, spans)
        if len(families[cluster]) > 1:
            witnesses = [(families[o], sizes[o], a, b) for o, a, b in compress(found[theirs], sure[theirs])]
            _doubt(domains, sizes[cluster], witnesses)
    _carry_over(located, clusters, members)
    return located


def _locate(domains: np.ndarray, spans: dict[frozenset[int], list[tuple[int, int]]]) -> None:
    """`spans` has the relatives' ranges on this centre, by the families that they share with it."""
    company = {}
    for domain in domains:
        family = int(domain["family"])
        telling = [shared for shared in spans if family in shared]
        company[family] = 1 if domain["exact"] else min(map(len, telling), default=len(domains))
        if telling and not domain["exact"]:
            support = np.zeros(domain["end"])
            for start, end in (span for s in telling if len(s) == company[family] for span in spans[s]):
                support[start:end] += 1
            domain["start"], domain["end"] = _longest_run(support >= _SUPPORT * support.max())
    # A family that is only ever seen with others lies where those do not.
    levels = np.array([company[family] for family in domains["family"].tolist()])
    untaken = np.ones(domains["end"].max(), bool)
    for level in np.unique(levels):
        own = [domains[place] for place in np.flatnonzero(levels == level)]
        for domain in own if level > levels.min() else ():
            first, last = domain["start"], domain["end"]
            start, end = _longest_run(untaken[first:last])
            if end - start >= max(_SHORTEST, (last - first) / len(domains) * _FAIR_SHARE):
                domain["start"], domain["end"] = first + start, first + end
        for domain in own:
            untaken[domain["start"] : domain["end"]] = False
    starts, ends = domains["start"][:, None], domains["end"][:, None]
    overlap = np.minimum(ends, ends.T) - np.maximum(starts, starts.T)
    domains["tangled"] = ~domains["exact"] & ((2 * overlap > ends - starts).sum(axis=1) > 1)


def _doubt(domains: np.ndarray, size: int, witnesses: list[tuple[frozenset[int], int, int, int]]) -> None:
    """Doubt a label that no relative shares, on residues that many relatives have under another label.

    A witness is a related cluster: its families, its size, and its range on this centre.
    """
    for domain in domains:
        family, start, end = domain[["family", "start", "end"]].item()
        if not any(family in families for families, *_ in witnesses):
            spanned = _SPANNED * (end - start)
            dissent = sum(count for _, count, a, b in witnesses if min(b, end) - max(a, start) >= spanned)
            domain["doubted"] = dissent >= _DISSENT * size + 1


def _longest_run(marks: np.ndarray) -> tuple[int, int]:
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
    return max(
        ((start, end) for start, end in edges.tolist()), key=lambda run: run[1] - run[0], default=(0, 0)
    )


def _carry_over(proteins: Proteins, clusters: Partition, members: Alignments) -> None:
    """Give each member its centre's ranges, through their alignment."""
    domains, families = proteins.domains, proteins.domains["family"].max() + 1
    cluster, source = proteins.domains_of(clusters.centres)
    keys, first = np.unique(cluster * families + domains["family"][source], return_index=True)
    pair, domain = proteins.domains_of(members.table["query"])
    pair, domain = pair[domains["exact"][domain] == 0], domain[domains["exact"][domain] == 0]
    source = source[
        first[np.searchsorted(keys, members.table["target"][pair] * families + domains["family"][domain])]
    ]
    centres = Targets.of_proteins(proteins.sequences.take(clusters.centres), BLOSUM62)
    part = stretches(
        proteins.sequences,
        centres,
        members.take(pair),
        domains["start"][source],
        domains["end"][source],
    )
    mapped = part.pairs >= _SHORTEST // 2
    domains["start"][domain[mapped]], domains["end"][domain[mapped]] = part.start[mapped], part.end[mapped]
    several = np.diff(proteins.domain_starts)[members.table["query"][pair]] > 1
    domains["tangled"][domain] = np.where(mapped, domains["tangled"][source], several)
    domains["doubted"][domain] = domains["doubted"][source]

"""Inferring where a family lies on proteins that came without coordinates.

A family is what its members have in common: the part of a cluster's centre that the family's other
clusters align with. The clusters that share fewest other families with it tell most.
"""

import numpy as np

from classifier.align.alignments import Alignments, stretches
from classifier.align.tables import Profiles
from classifier.methods.trials import Partition
from classifier.model.proteins import Proteins

_SUPPORT = 0.6  # Of the best supported column.
_SHORTEST = 20
_FAIR_SHARE = 0.6  # Of an equal share: less is more likely a linker than a family's own range.


def locate_domains(
    labelled: Proteins, clusters: Partition, members: Alignments, relatives: Alignments
) -> Proteins:
    located = labelled._replace(domains=labelled.domains.copy())
    own = list(map(located.own_domains, clusters.centres))
    families = [frozenset(domains["family"].tolist()) for domains in own]
    table = relatives.take(np.argsort(relatives.table["target"], kind="stable")).table
    starts = np.searchsorted(table["target"], np.arange(len(own) + 1))
    found = table[["query", "target_start", "target_end"]].tolist()
    for cluster, domains in enumerate(own):
        if not domains["exact"].all():
            spans: dict[frozenset[int], list[tuple[int, int]]] = {}
            for other, start, end in found[starts[cluster] : starts[cluster + 1]]:
                spans.setdefault(families[cluster] & families[other], []).append((start, end))
            _locate(domains, spans)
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
    for domain in sorted(domains, key=lambda domain: company[domain["family"]]):
        free = np.arange(domain["end"]) >= domain["start"]
        for other in domains:
            if company[other["family"]] < company[domain["family"]]:
                free[other["start"] : other["end"]] = False
        start, end = _longest_run(free)
        if end - start >= max(_SHORTEST, (domain["end"] - domain["start"]) / len(domains) * _FAIR_SHARE):
            domain["start"], domain["end"] = start, end
    for domain in domains:
        overlap = np.minimum(domains["end"], domain["end"]) - np.maximum(domains["start"], domain["start"])
        domain["tangled"] = not domain["exact"] and np.sum(2 * overlap > domain["end"] - domain["start"]) > 1


def _longest_run(marks: np.ndarray) -> tuple[int, int]:
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
    return max(
        ((start, end) for start, end in edges.tolist()), key=lambda run: run[1] - run[0], default=(0, 0)
    )


def _carry_over(labelled: Proteins, clusters: Partition, members: Alignments) -> None:
    """Give each member its centre's ranges, through their alignment."""
    domains, families = labelled.domains, labelled.domains["family"].max() + 1
    cluster, source = labelled.domains_of(clusters.centres)
    keys, first = np.unique(cluster * families + domains["family"][source], return_index=True)
    pair, domain = labelled.domains_of(members.table["query"])
    pair, domain = pair[domains["exact"][domain] == 0], domain[domains["exact"][domain] == 0]
    source = source[
        first[np.searchsorted(keys, members.table["target"][pair] * families + domains["family"][domain])]
    ]
    unscored = Profiles.blank(labelled.sequences.take(clusters.centres))
    part = stretches(
        labelled.sequences,
        unscored,
        members.take(pair),
        "target",
        domains["start"][source],
        domains["end"][source],
    )
    mapped = part.pairs >= _SHORTEST // 2
    domains["start"][domain[mapped]], domains["end"][domain[mapped]] = part.start[mapped], part.end[mapped]
    several = np.diff(labelled.domain_starts)[members.table["query"][pair]] > 1
    domains["tangled"][domain] = np.where(mapped, domains["tangled"][source], several)

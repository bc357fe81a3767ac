"""Inferring where a family lies on proteins that came without coordinates.

A family is what its members have in common: the part of a cluster's centre that the family's other
clusters align with. The clusters that share fewest other families with it tell most.
"""

import numpy as np

from classifier.learn.labelled import Labelled
from classifier.learn.relatives import Clusters
from classifier.model import END, EXACT, FAMILY, START, TANGLED
from classifier.search.alignments import Alignments, stretches
from classifier.search.profiles import Profiles

_SUPPORT = 0.6  # Of the best supported column.
_SHORTEST = 20
_FAIR_SHARE = 0.6  # Of an equal share: less is more likely a linker than a family's own range.


def locate_domains(
    labelled: Labelled, clusters: Clusters, members: Alignments, relatives: Alignments
) -> Labelled:
    located = labelled._replace(domains=labelled.domains.copy())
    own = [
        located.domains[slice(*labelled.domain_starts[centre : centre + 2])] for centre in clusters.centres
    ]
    families = [frozenset(domains[:, FAMILY].tolist()) for domains in own]
    table = relatives.take(np.argsort(relatives.table["target"], kind="stable")).table
    starts = np.searchsorted(table["target"], np.arange(len(own) + 1))
    found = table[["query", "target_start", "target_end"]].tolist()
    for cluster, domains in enumerate(own):
        if not domains[:, EXACT].all():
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
        family = int(domain[FAMILY])
        telling = [shared for shared in spans if family in shared]
        company[family] = 1 if domain[EXACT] else min(map(len, telling), default=len(domains))
        if telling and not domain[EXACT]:
            support = np.zeros(domain[END])
            for start, end in (span for s in telling if len(s) == company[family] for span in spans[s]):
                support[start:end] += 1
            domain[START], domain[END] = _longest_run(support >= _SUPPORT * support.max())
    # A family that is only ever seen with others lies where those do not.
    for domain in sorted(domains, key=lambda domain: company[domain[FAMILY]]):
        free = np.arange(domain[END]) >= domain[START]
        for other in domains:
            if company[other[FAMILY]] < company[domain[FAMILY]]:
                free[other[START] : other[END]] = False
        start, end = _longest_run(free)
        if end - start >= max(_SHORTEST, (domain[END] - domain[START]) / len(domains) * _FAIR_SHARE):
            domain[START], domain[END] = start, end
    for domain in domains:
        overlap = np.minimum(domains[:, END], domain[END]) - np.maximum(domains[:, START], domain[START])
        domain[TANGLED] = not domain[EXACT] and np.sum(2 * overlap > domain[END] - domain[START]) > 1


def _longest_run(marks: np.ndarray) -> tuple[int, int]:
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)
    return max(
        ((start, end) for start, end in edges.tolist()), key=lambda run: run[1] - run[0], default=(0, 0)
    )


def _carry_over(labelled: Labelled, clusters: Clusters, members: Alignments) -> None:
    """Give each member its centre's ranges, through their alignment."""
    domains, families = labelled.domains, labelled.domains[:, FAMILY].max() + 1
    cluster, source = labelled.domains_of(clusters.centres)
    keys, first = np.unique(cluster * families + domains[source, FAMILY], return_index=True)
    pair, domain = labelled.domains_of(members.table["query"])
    pair, domain = pair[domains[domain, EXACT] == 0], domain[domains[domain, EXACT] == 0]
    source = source[
        first[np.searchsorted(keys, members.table["target"][pair] * families + domains[domain, FAMILY])]
    ]
    unscored = Profiles.blank(labelled.sequences.take(clusters.centres))
    part = stretches(
        labelled.sequences, unscored, members.take(pair), "target", *domains[source, START : END + 1].T
    )
    mapped = part.pairs >= _SHORTEST // 2
    domains[domain[mapped], START], domains[domain[mapped], END] = part.start[mapped], part.end[mapped]
    several = np.diff(labelled.domain_starts)[members.table["query"][pair]] > 1
    domains[domain, TANGLED] = np.where(mapped, domains[source, TANGLED], several)

"""Learning a model of the default method.

The confidence learns from rehearsals: builds in which a part of the reference teaches nothing, so that it
can serve as queries. A large reference needs one, and keeps it as its model. A small one needs several to
have enough examples, and cannot spare that part, so it is built once more in full.
"""

from typing import NamedTuple

import numpy as np

from classifier.align.blosum import BLOSUM62
from classifier.align.fingerprints import fingerprints
from classifier.core.progress import Progress, part_of
from classifier.core.ragged import offsets
from classifier.core.references import Family
from classifier.methods.default.learning.arbitration import gather_cases, teach, untaught_arbiter
from classifier.methods.default.learning.cluster_profiles import are_functional, learn_profiles
from classifier.methods.default.learning.clusters import cluster
from classifier.methods.default.learning.copies import index_seeds
from classifier.methods.default.learning.embedding import learn_embedding
from classifier.methods.default.learning.examples import gather_lessons, lesson_of
from classifier.methods.default.learning.network import learn_confidence
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.search import Search
from classifier.methods.hierarchy import Hierarchy, with_outsiders, without_outsiders
from classifier.methods.interface import Learnt, Sources
from classifier.methods.trials import (
    FOLDS,
    Examiner,
    Partition,
    Trial,
    draw_clusters,
    draw_proteins,
    draw_spares,
)
from classifier.methods.verdicts import confusion, judge, summarise
from classifier.model.engines import Arbiter, Confidence, DefaultEngine, Twins
from classifier.model.proteins import Proteins
from classifier.profiles.library import Library

_KEPT_BACK = 0.3  # Of each trial, for the model's own figures.
_FEW = 0.75  # The lot from which a typical protein teaches the arbiter.
_REHEARSED_RESIDUES = 12_000_000  # Rehearsals are added until they have gone through so many.


class Rehearsal(NamedTuple):
    database: Database
    trials: list[Trial]


def learn(sources: Sources, threads: int | None, progress: Progress) -> Learnt:
    families, proteins, library = sources
    hierarchy = Hierarchy.of(families)
    proteins = with_outsiders(proteins, hierarchy.outsider)
    count = min(_REHEARSED_RESIDUES // max(len(proteins.sequences.letters), 1), FOLDS // 2)
    folds = [*range(count), None] if count else [0]
    each = 0.78 / len(folds)  # Of the progress.
    builds = [
        _build(
            proteins,
            families,
            hierarchy,
            fold,
            count > 0,
            threads,
            part_of(progress, number * each, (number + 1) * each),
        )
        for number, fold in enumerate(folds)
    ]
    database = builds[-1].database
    functional = are_functional(database.clusters)

    progress("Learning the confidence", 0.78)
    # Names the features.
    lessons = [lesson_of(database, Trial("artefact", database.hidden, frozenset(), []))]
    for own, trials in builds:
        lessons += gather_lessons(own, [trial.part(_KEPT_BACK, 1) for trial in trials], threads)
    confidence = learn_confidence(lessons, functional, threads)
    arbiters: list[Arbiter | None] = [None] * len(builds)
    if library:
        progress("Weighing the profiles against the neighbours", 0.83)
        arbiters = [*_arbiters(builds, confidence, library, families, threads)]
    progress("Measuring on held-out proteins", 0.88)
    verdicts = []
    for (own, trials), arbiter in zip(builds, arbiters, strict=True):
        testing = [trial.part(0, _KEPT_BACK) for trial in trials]
        verdicts.append(judge(Search(own, confidence, library, arbiter), hierarchy, testing, threads))
        lessons += gather_lessons(own, testing, threads)  # Once measured, it may learn from these too.
    judged = np.concatenate(verdicts).view(np.recarray)

    parts = database.twins, database.embedding, database.clusters
    engine = DefaultEngine(BLOSUM62, *parts, learn_confidence(lessons, functional, threads), arbiters[-1])
    proteins = without_outsiders(database.proteins, hierarchy.outsider)
    report = [*_doubted(proteins, families), *confusion(judged, families)]
    return Learnt(proteins, database.vectors, engine, summarise(judged), report)


def _build(
    proteins: Proteins,
    families: list[Family],
    hierarchy: Hierarchy,
    fold: int | None,
    sparing: bool,
    threads: int | None,
    progress: Progress,
) -> Rehearsal:
    """With no fold, nothing is held out."""
    progress("Clustering the reference", 0.02)
    prints = fingerprints(proteins.sequences)
    drawn = lone = np.zeros(proteins.size, bool) if fold is None else draw_proteins(prints, fold)
    if sparing and fold is not None:
        lone = drawn | draw_spares(prints, proteins.representative, drawn, fold)
    centre = cluster(proteins.sequences, proteins.representative, lone, threads)
    order = np.lexsort((centre != np.arange(len(centre)), centre))
    proteins, prints, drawn, lone = proteins.take(order), prints[order], drawn[order], lone[order]
    partition = Partition(offsets(np.unique(centre, return_counts=True)[1]))
    held_clusters = (
        lone[partition.centres] if fold is None else draw_clusters(prints[partition.centres], fold)
    )
    held_out = lone.copy()
    held_out[partition.centres[held_clusters]] = True

    proteins, clusters = learn_profiles(
        proteins, partition, prints, held_out, hierarchy.outsider, threads, progress
    )
    progress("Fitting the kernel PCA", 0.83)
    embedding, vectors = learn_embedding(
        proteins, index_seeds(proteins, partition.of_protein, lone), prints, families, threads
    )
    order = np.argsort(prints, kind="stable")
    twins = Twins(prints[order], order.astype(np.int32))
    examiner, trials = Examiner(proteins), []
    if fold is not None:
        trials += [*examiner.at_random(drawn, lone), *examiner.distant(partition, held_clusters)]
    if fold == 0:
        trials += [*examiner.strangers(partition, families, lone & sparing), examiner.artefacts()]
    if fold is None:
        trials.append(examiner.reversals())
    return Rehearsal(Database(hierarchy, proteins, vectors, BLOSUM62, twins, embedding, clusters), trials)


def _arbiters(
    builds: list[Rehearsal],
    confidence: Confidence,
    library: Library,
    families: list[Family],
    threads: int | None,
) -> list[Arbiter]:
    """One for each build, with the same network. Typical proteins, on which all agree, teach it least."""
    arbiters, cases = [untaught_arbiter(own, library, families) for own, _ in builds], []
    for (own, trials), arbiter in zip(builds, arbiters, strict=True):
        teaching = [
            trial.part(_FEW if trial.kind in ("random", "spared") else _KEPT_BACK, 1) for trial in trials
        ]
        cases += gather_cases(own, confidence, library, arbiter, teaching, threads)
    network = teach(cases, threads)
    return [arbiter._replace(network=network) for arbiter in arbiters]


def _doubted(proteins: Proteins, families: list[Family]) -> list[str]:
    owner, domain = proteins.domains_of(np.arange(proteins.size))
    if not len(doubted := np.flatnonzero(proteins.domains["doubted"][domain])):
        return []
    cases = (
        f"{families[proteins.domains['family'][at]].id} on {proteins.ids.text(owner[at])}"
        for at in doubted[:3]
    )
    return [
        "Labels that their proteins' relatives contradict, and that only an identical protein gets: "
        f"{len(doubted):,} ({', '.join(cases)}{', ...' * (len(doubted) > 3)})."
    ]

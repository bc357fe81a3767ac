"""Learning a model of the default method."""

import numpy as np

from classifier.align.blosum import BLOSUM62
from classifier.core.progress import Progress
from classifier.core.ragged import offsets
from classifier.core.references import Family
from classifier.methods.default.learning.cluster_profiles import learn_profiles
from classifier.methods.default.learning.clusters import cluster
from classifier.methods.default.learning.embedding import learn_embedding
from classifier.methods.default.learning.network import gather_examples, learn_confidence
from classifier.methods.default.searching.calls import Search
from classifier.methods.default.searching.database import Database
from classifier.methods.interface import Learnt
from classifier.methods.trials import Partition, Trial, draw_clusters, draw_proteins, make_trials
from classifier.methods.verdicts import judge, summarise
from classifier.model.engines import DefaultEngine
from classifier.model.proteins import Proteins

_KEPT_BACK = 0.3  # Of each trial, for the model's own figures.


def learn(labelled: Proteins, families: list[Family], threads: int | None, progress: Progress) -> Learnt:
    progress("Clustering the reference", 0.02)
    lone = draw_proteins(labelled.size)
    centre = cluster(labelled.sequences, labelled.representative, lone, threads)
    order = np.lexsort((centre != np.arange(len(centre)), centre))
    labelled, lone = labelled.take(order), lone[order]
    clusters = Partition(offsets(np.unique(centre, return_counts=True)[1]))
    held_clusters = draw_clusters(len(clusters.centres))
    held_out = lone.copy()
    held_out[clusters.centres[held_clusters]] = True

    labelled, profiled = learn_profiles(labelled, clusters, held_out, threads, progress)
    progress("Fitting the kernel PCA", 0.65)
    embedding, vectors = learn_embedding(labelled, threads)
    database = Database(families, labelled, vectors, BLOSUM62, embedding, profiled)

    progress("Learning the confidence", 0.78)
    trials = list(make_trials(labelled, clusters, lone, held_clusters))
    cuts = [int(len(trial.sequences) * _KEPT_BACK) for trial in trials]
    teaching = [trial.part(slice(cut, None)) for trial, cut in zip(trials, cuts, strict=True)]
    # The reference's first protein is always an example, so that even a tiny reference has one.
    first = frozenset(labelled.own_domains(0)["family"].tolist())
    teaching.append(Trial("random", np.zeros_like(lone), [labelled.sequences.text(0)], [first]))
    examples = gather_examples(database, teaching, threads)
    search = Search(database, learn_confidence(examples, threads))
    progress("Measuring on held-out proteins", 0.88)
    testing = [trial.part(slice(cut)) for trial, cut in zip(trials, cuts, strict=True)]
    held_out_figures = summarise(judge(search, labelled, testing, threads))
    # Once measured, the confidence may learn from the rest too.
    network = learn_confidence(examples + gather_examples(database, testing, threads), threads)
    return Learnt(labelled, vectors, DefaultEngine(BLOSUM62, embedding, profiled, network), held_out_figures)

"""Learning a model of the default method."""

import numpy as np

from classifier.layout import DIMENSIONS, PROFILE_PATTERN, PROTEIN_PATTERN
from classifier.learn.clusters import cluster
from classifier.learn.confidence import gather_examples, learn_confidence
from classifier.learn.embedding import learn_embedding
from classifier.learn.figures import judge, summarise
from classifier.learn.labelled import Labelled
from classifier.learn.library import learn_library
from classifier.learn.relatives import Clusters
from classifier.learn.trials import Trial, draw_clusters, draw_proteins, make_trials
from classifier.model import Model
from classifier.progress import Progress
from classifier.search.sequences import offsets

_KEPT_BACK = 0.3  # Of each trial, for the model's own figures.


def learn(model: Model, labelled: Labelled, threads: int | None, progress: Progress) -> None:
    """Add the arrays, the parameters and the held-out figures to `model`."""
    progress("Clustering the reference", 0.02)
    lone = draw_proteins(len(labelled.ids))
    centre = cluster(labelled.sequences, labelled.group, lone, threads)
    order = np.lexsort((centre != np.arange(len(centre)), centre))
    labelled, lone = labelled.take(order), lone[order]
    clusters = Clusters(offsets(np.unique(centre, return_counts=True)[1]))
    held_clusters = draw_clusters(len(clusters.centres))
    held_out = lone.copy()
    held_out[clusters.centres[held_clusters]] = True

    model.arrays |= labelled.arrays() | learn_library(labelled, clusters, held_out, threads, progress)
    progress("Fitting the kernel PCA", 0.65)
    model.arrays |= learn_embedding(labelled, threads)
    model.manifest["parameters"] = {
        "dimensions": DIMENSIONS,
        "protein_seed": PROTEIN_PATTERN,
        "profile_seed": PROFILE_PATTERN,
        "profiles": len(clusters.centres),
    }

    progress("Learning the confidence", 0.78)
    labelled = labelled._replace(domains=model.arrays["domains"])
    trials = list(make_trials(labelled, clusters, lone, held_clusters))
    cuts = [int(len(trial.sequences) * _KEPT_BACK) for trial in trials]
    teaching = [trial.part(slice(cut, None)) for trial, cut in zip(trials, cuts, strict=True)]
    # The reference's first protein is always an example, so that even a tiny reference has one.
    teaching.append(
        Trial(
            "random",
            np.zeros_like(lone),
            [model.protein(0).sequence],
            [frozenset(model.family_numbers_of(0))],
        )
    )
    examples = gather_examples(model.arrays, teaching, threads)
    model.arrays |= learn_confidence(examples, threads)
    progress("Measuring on held-out proteins", 0.88)
    testing = [trial.part(slice(cut)) for trial, cut in zip(trials, cuts, strict=True)]
    model.manifest["held_out"] = summarise(judge(model, testing, threads))
    # Once measured, the confidence may learn from the rest too.
    model.arrays |= learn_confidence(examples + gather_examples(model.arrays, testing, threads), threads)

"""Learning a model of the published method."""

import numpy as np
from sklearn.isotonic import IsotonicRegression

from classifier.learn.figures import judge, summarise
from classifier.learn.labelled import Labelled
from classifier.learn.relatives import Clusters
from classifier.learn.trials import draw_proteins, make_trials
from classifier.model import Model
from classifier.progress import Progress
from classifier.strings import paper

_STRANGER_WEIGHT = 0.1  # Most proteins that users bring to this method are of a known family.


def learn(model: Model, labelled: Labelled, threads: int | None, progress: Progress) -> None:
    """Add the arrays, the parameters and the held-out figures to `model`."""
    model.arrays |= labelled.arrays()
    proteins = [model.protein(number) for number in range(len(labelled.ids))]
    progress("Fitting the kernel PCA", 0.05)
    sequences, families = zip(*((p.sequence, family) for p in proteins for family in p.families), strict=True)
    parameters, arrays = paper.fit(list(sequences), list(families))
    progress("Embedding the reference", 0.15)
    vectors = paper.embed(parameters, arrays, [protein.sequence for protein in proteins], threads=threads)
    model.manifest["parameters"] = parameters
    model.arrays |= arrays | {"vectors": vectors, "calibration": np.array([[0.0], [0.5]])}

    progress("Learning the confidence", 0.6)
    lone = draw_proteins(len(proteins))
    trials = make_trials(labelled, Clusters(np.arange(len(proteins) + 1)), lone, np.zeros_like(lone))
    verdicts = judge(model, [trial for trial in trials if trial.kind in ("random", "stranger")], threads)
    teaching, testing = verdicts[::2], verdicts[1::2]
    teaching = teaching[np.isfinite(teaching.distance)]
    # An identical protein is right, whatever else there is to learn from.
    curve = IsotonicRegression(increasing=False).fit(
        [0, *teaching.distance], [1, *teaching.right], [1, *np.where(teaching.known, 1, _STRANGER_WEIGHT)]
    )
    model.arrays["calibration"] = np.array([curve.X_thresholds_, curve.y_thresholds_], np.float64)
    testing.confidence = np.interp(testing.distance, *model.arrays["calibration"])
    model.manifest["held_out"] = summarise(testing)

"""Building a model from a labelled reference."""

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded for the limit on threads to reach it)
from threadpoolctl import threadpool_limits

from classifier.core.progress import Progress, silent
from classifier.core.references import Reference
from classifier.errors import InputError
from classifier.methods.interface import method_named
from classifier.methods.labelled import arrange
from classifier.model import Model
from classifier.model.atlas import Atlas
from classifier.model.proteins import Proteins
from classifier.output.maps import place_families


def build(
    reference: Reference,
    *,
    method: str = "default",
    source: dict[str, str] | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> Model:
    """`source` may give the reference's `name`, `release` and `credit`, and a `caveat` for its users."""
    if not reference.proteins:
        raise InputError("The reference has no labelled protein.")
    proteins, families = arrange(reference)
    # One BLAS thread: the work is already shared out, and the model is the same on any number of cores.
    with threadpool_limits(1):
        learnt = method_named(method).learn(proteins, families, threads, progress)
        progress("Mapping the families", 0.94)
        atlas = _atlas(learnt.proteins, learnt.vectors, len(families))
    manifest = {
        "method": method,
        "parameters": learnt.engine.parameters(),
        "source": source or {},
        "report": reference.report,
        "proteins": proteins.size,
        "held_out": learnt.held_out,
    }
    progress("Built", 1.0)
    return Model(manifest, families, reference.terms, learnt.proteins, atlas, learnt.engine)


def _atlas(proteins: Proteins, vectors: np.ndarray, families: int) -> Atlas:
    member, family = proteins.families_of(np.arange(proteins.size))
    sizes = np.bincount(family, minlength=families)
    sums = np.array([vectors[own].sum(axis=0) for own in np.split(member, sizes.cumsum()[:-1])])
    means = (sums / np.maximum(sizes, 1)[:, None]).astype(np.float32)
    return Atlas(vectors, sizes, means, place_families(means))

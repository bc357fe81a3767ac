"""Building a model from a labelled reference."""

from threadpoolctl import threadpool_limits

from classifier.errors import InputError
from classifier.learn import default, paper
from classifier.learn.labelled import arrange
from classifier.learn.substitution import BLOSUM62
from classifier.maps import chart_families
from classifier.model import Model
from classifier.progress import Progress, silent
from classifier.proteins import Reference

_LEARNERS = {"default": default.learn, "paper": paper.learn}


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
    labelled, families = arrange(reference)
    manifest = {
        "method": method,
        "source": source or {},
        "report": reference.report,
        "proteins": len(reference.proteins),
        "families": [list(family) for family in families],
    }
    model = Model(manifest, {"substitution": BLOSUM62})
    # One BLAS thread: the work is already shared out, and the model is the same on any number of cores.
    with threadpool_limits(1):
        _LEARNERS[method](model, labelled, threads, progress)
        progress("Mapping the families", 0.94)
        model.arrays |= chart_families(model)
    progress("Built", 1.0)
    return model

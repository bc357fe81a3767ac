"""Building a model from labelled proteins, a profile library, or both."""

import re

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded for the limit on threads to reach it)
from threadpoolctl import threadpool_limits

from classifier.core.progress import Progress, part_of, silent
from classifier.core.references import Family, Reference
from classifier.errors import InputError
from classifier.methods.interface import Learnt, Sources, method_named
from classifier.methods.labelled import arrange
from classifier.methods.transfer import learn_transfer
from classifier.methods.vectors import whole_numbers
from classifier.model import Model
from classifier.model.atlas import Atlas
from classifier.output.maps import place_families
from classifier.profiles.library import Library
from classifier.profiles.preparing import prepare

_LIBRARY_SHARE = 0.15  # Of the progress, beside proteins.
_PFAM = re.compile(r"PF\d{5}")


def build(
    reference: Reference,
    *,
    method: str = "default",
    source: dict[str, str] | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> Model:
    """`source` may give the reference's `name`, `release` and `credit`, and a `caveat` for its users."""
    if not reference.hmms and not any(protein.labels for protein in reference.proteins):
        raise InputError("The reference has no labelled protein.")
    if reference.hmms and method == "paper":
        raise InputError("The paper's method takes no profiles. Leave out the library, or the method.")
    method = method if reference.proteins else "library"
    proteins, families = arrange(reference)
    share = 0 if not reference.hmms else _LIBRARY_SHARE if reference.proteins else 0.9
    # One BLAS thread: the work is already shared out, and the model is the same on any number of cores.
    with threadpool_limits(1):
        library = _library(reference, families, threads, part_of(progress, 0, share))
        learnt = method_named(method).learn(
            Sources(families, proteins, library), threads, part_of(progress, share, 1)
        )
        progress("Mapping the families", 0.97)
        atlas = _atlas(learnt, len(families))
    manifest = {
        "method": method,
        "parameters": learnt.engine.parameters(),
        "source": reference.source | (source or {}),
        "report": list(dict.fromkeys([*reference.report, *learnt.report])),
        "learnt_report": learnt.report,
        "proteins": proteins.size,
        "profiles": len(reference.hmms),
        "held_out": learnt.held_out,
    }
    model = Model(manifest, families, reference.terms, learnt.proteins, library, atlas, learnt.engine)
    with threadpool_limits(1):
        learnt.held_out["functions"] = learn_transfer(model, method_named(method).searcher, threads)
    progress("Built", 1.0)
    return model


def _library(
    reference: Reference, families: list[Family], threads: int | None, progress: Progress
) -> Library | None:
    if not (own := [family for family in families if family.id in reference.hmms]):
        return None
    clans = [family.clan for family in own]
    if reference.proteins and not any(clans):
        # Pfam's families overlap only within a clan. Alone, a library keeps every match, as hmmsearch does.
        clans = ["Pfam" if _PFAM.fullmatch(family.id) else "" for family in own]
    numbers = np.unique(["", *clans], return_inverse=True)[1][1:] - 1
    return prepare({family.id: reference.hmms[family.id] for family in own}, numbers, threads, progress)


def _atlas(learnt: Learnt, families: int) -> Atlas:
    member, family = learnt.proteins.families_of(np.arange(learnt.proteins.size))
    sizes = np.bincount(family, minlength=families)
    sums = np.array([learnt.vectors[own].sum(axis=0) for own in np.split(member, sizes.cumsum()[:-1])])
    means = (sums / np.maximum(sizes, 1)[:, None]).astype(np.float32)
    if shelf := learnt.engine.shelf:
        bare = sizes[shelf.families] == 0
        means[shelf.families[bare]] = whole_numbers(shelf.projection[bare])
    return Atlas(learnt.vectors, sizes, means, place_families(means, sizes))

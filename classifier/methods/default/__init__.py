"""The default method: an embedding by seeds, neighbours checked by alignment, and profiles for the rest."""

from classifier.core.progress import Progress
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.search import Search
from classifier.methods.hierarchy import Hierarchy, with_outsiders
from classifier.methods.interface import Learnt, Searcher, Sources
from classifier.model import Model
from classifier.model.engines import DefaultEngine


def learn(sources: Sources, threads: int | None, progress: Progress) -> Learnt:
    from classifier.methods.default.learning import steps  # SciPy would slow the start of a search.

    return steps.learn(sources, threads, progress)


def searcher(model: Model) -> Searcher:
    engine = model.engine
    assert isinstance(engine, DefaultEngine)
    hierarchy = Hierarchy.of(model.families)
    proteins = with_outsiders(model.proteins, hierarchy.outsider)
    parts = engine.substitution, engine.twins, engine.embedding, engine.clusters
    return Search(
        Database(hierarchy, proteins, model.atlas.vectors, *parts),
        engine.confidence,
        model.library,
        engine.arbiter,
    )

"""The default method: an embedding by seeds, neighbours checked by alignment, and profiles for the rest."""

from classifier.core.progress import Progress
from classifier.core.references import Family
from classifier.methods.default.searching.calls import Search
from classifier.methods.default.searching.database import Database
from classifier.methods.interface import Learnt, Searcher
from classifier.model import Model
from classifier.model.engines import DefaultEngine
from classifier.model.proteins import Proteins


def learn(proteins: Proteins, families: list[Family], threads: int | None, progress: Progress) -> Learnt:
    from classifier.methods.default.learning import steps  # SciPy would slow the start of a search.

    return steps.learn(proteins, families, threads, progress)


def searcher(model: Model) -> Searcher:
    engine = model.engine
    assert isinstance(engine, DefaultEngine)
    parts = engine.substitution, engine.embedding, engine.clusters
    return Search(Database(model.families, model.proteins, model.atlas.vectors, *parts), engine.network)

"""The published method: a query has the families of the nearest labelled vector."""

from dataclasses import dataclass, replace

import numpy as np

from classifier.align.alignments import align
from classifier.align.fingerprints import fingerprints
from classifier.align.targets import Targets
from classifier.compiled.kpca import Projection
from classifier.compiled.nearest import nearest
from classifier.core.options import Options
from classifier.core.progress import Progress
from classifier.core.sequences import Sequences
from classifier.methods.hierarchy import Hierarchy
from classifier.methods.hits import conclude, hit_table
from classifier.methods.interface import Learnt, Searcher, Sources
from classifier.methods.paper import bigrams
from classifier.methods.trials import Examiner, Partition, draw_proteins
from classifier.methods.verdicts import judge, summarise
from classifier.model import Model
from classifier.model.engines import PaperEngine
from classifier.model.proteins import Proteins
from classifier.output.findings import CALL, Findings, pairs, same_record

_STRANGER_WEIGHT = 0.1  # Most proteins that users bring to this method are of a known family.


@dataclass(frozen=True)
class Search:
    proteins: Proteins
    vectors: np.ndarray
    engine: PaperEngine
    hidden: np.ndarray

    def search(self, queries: Sequences, options: Options) -> Findings:
        vectors = self.embed(queries)
        proteins, distances = nearest(self.vectors, vectors, options.neighbours, hidden=self.hidden)
        query = np.nonzero(proteins >= 0)[0]
        targets = Targets.of_proteins(self.proteins.sequences, self.engine.substitution)
        found = align(queries, targets, query, proteins[proteins >= 0])
        place = (proteins[found.table["query"]] == found.table["target"][:, None]).argmax(axis=1)
        found = found.take(np.lexsort((place, found.table["query"]))).compact()

        query = np.unique(query)
        owner, family = self.proteins.families_of(proteins[query, 0])
        order = np.argsort(owner, kind="stable")
        record, calls = query[owner[order]], np.zeros(len(order), CALL)
        calls["record"], calls["family"] = record, family[order]
        calls["end"], calls["assigned"] = queries.lengths[record], True
        calls["confidence"] = np.interp(distances[record, 0], *self.engine.calibration).round(3)
        calls["clan"] = True
        hits = hit_table(self.proteins, self.vectors, queries, vectors, found)
        call, hit = same_record(calls, hits["record"])
        backs = self.proteins.has_family(hits["target"][hit], calls["family"][call])
        backing = pairs(call[backs], hit[backs])
        findings = Findings(calls, hits, backing, hits[:0], backing[:0], found.blocks, vectors)
        return conclude(findings, np.ones(len(hits), bool), queries, options)

    def embed(self, queries: Sequences) -> np.ndarray:
        projection = Projection(self.engine.projection, self.engine.offset)
        return bigrams.Fitted(self.engine.representatives.texts(), projection).embed(queries.texts())

    def hiding(self, hidden: np.ndarray) -> "Search":
        return replace(self, hidden=hidden)


def searcher(model: Model) -> Searcher:
    assert isinstance(model.engine, PaperEngine)
    return Search(model.proteins, model.atlas.vectors, model.engine, np.zeros(0, bool))


def learn(sources: Sources, threads: int | None, progress: Progress) -> Learnt:
    from sklearn.isotonic import IsotonicRegression  # These two would slow the start of a search.

    from classifier.align.blosum import BLOSUM62

    families, proteins, _ = sources
    progress("Fitting the kernel PCA", 0.05)
    member, family = proteins.families_of(np.arange(proteins.size))
    fitted = bigrams.fit(proteins.sequences.texts(member), family.tolist())
    progress("Embedding the reference", 0.15)
    vectors = fitted.embed(proteins.sequences.texts(), threads)
    matrix, offset = fitted.projection
    engine = PaperEngine(
        BLOSUM62, Sequences.of(fitted.representatives), matrix, offset, np.array([[0.0], [0.5]])
    )

    progress("Learning the confidence", 0.6)
    lone, examiner = draw_proteins(fingerprints(proteins.sequences), 0), Examiner(proteins)
    trials = [
        *examiner.at_random(lone, lone),
        *examiner.strangers(Partition(np.arange(proteins.size + 1)), families, lone),
    ]
    verdicts = judge(Search(proteins, vectors, engine, lone), Hierarchy.of(families), trials, threads)
    teaching, testing = verdicts[::2], verdicts[1::2]
    teaching = teaching[np.isfinite(teaching.distance)]
    # An identical protein is right, whatever else there is to learn from.
    curve = IsotonicRegression(increasing=False).fit(
        [0, *teaching.distance], [1, *teaching.right], [1, *np.where(teaching.known, 1, _STRANGER_WEIGHT)]
    )
    calibration = np.array([curve.X_thresholds_, curve.y_thresholds_], np.float64)
    testing.confidence = np.interp(testing.distance, *calibration)
    return Learnt(proteins, vectors, engine._replace(calibration=calibration), summarise(testing), [])

"""Candidates whose truth is known, from trials."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from classifier.core.ragged import highest
from classifier.core.sequences import Sequences
from classifier.methods.default.searching.calls import PLAIN_BITS
from classifier.methods.default.searching.candidates import find_candidates
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.features import Features, describe
from classifier.methods.default.searching.matches import find_matches
from classifier.methods.default.searching.wider import find_wider, leading
from classifier.methods.trials import Trial, run_trials

NOTE = np.dtype(
    [
        ("right", "?"),
        ("sister", "?"),  # The query's families are hidden, and it has a plain hit in another.
        ("typical", "?"),  # It was held out at random, and its families are not.
        ("plain", "?"),  # The candidate is what a search for the best hit would answer.
        ("lot", "<f8"),  # The query's.
    ]
)


class Examples(NamedTuple):
    features: Features
    notes: np.ndarray

    @classmethod
    def join(cls, parts: list["Examples"]) -> "Examples":
        features = {
            name: np.concatenate([part.features[name] for part in parts]) for name in parts[0].features
        }
        return cls(features, np.concatenate([part.notes for part in parts]))


class Lesson(NamedTuple):
    families: Examples
    wider: Examples
    members: int  # How many queries had their families to find,
    sisters: int  # and how many had only a sister's.


def gather_lessons(database: Database, trials: list[Trial], threads: int | None) -> list[Lesson]:
    return list(run_trials(lesson_of, lambda hidden: replace(database, hiding=hidden), trials, threads))


def lesson_of(database: Database, trial: Trial) -> Lesson:
    matches = find_matches(
        database, Sequences.of([query.sequence for query in trial.queries]), trial.sensitive
    )
    candidates = find_candidates(database, matches)
    features = describe(database, matches, candidates)
    wider = find_wider(database, matches, candidates, features)
    real = trial.kind != "artefact"
    stranger = np.array([real and query.families.isdisjoint(trial.visible) for query in trial.queries], bool)
    bits = candidates.standing
    best = highest(candidates.query, bits, len(trial.queries))
    sister = stranger & (best >= PLAIN_BITS)
    own = [query.families for query in trial.queries]

    def noted(query: np.ndarray, classes: np.ndarray, truths: list[frozenset[int]]) -> np.ndarray:
        notes = np.zeros(len(query), NOTE)
        notes["right"] = [
            number in truths[each] for each, number in zip(query.tolist(), classes.tolist(), strict=True)
        ]
        notes["sister"], notes["typical"] = sister[query], ~stranger[query] & (trial.kind == "random")
        notes["lot"] = np.array([each.lot for each in trial.queries])[query]
        return notes

    notes = noted(candidates.query, candidates.family, own)
    above = noted(candidates.query[wider.candidate], wider.number, list(map(database.hierarchy.closure, own)))
    notes["plain"] = leading(candidates) & (bits >= np.maximum(best[candidates.query], PLAIN_BITS))
    notes["plain"] &= candidates.family != database.hierarchy.outsider
    return Lesson(
        Examples(compact(features), notes),
        Examples(compact(wider.features), above),
        int(real * (~stranger).sum()),
        int(sister.sum()),
    )


def compact(features: Features) -> Features:
    return {name: figures.astype(np.float32) for name, figures in features.items()}

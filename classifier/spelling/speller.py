"""A spelling model: building it, storing it, and asking it."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA
from threadpoolctl import threadpool_limits

from classifier.core.progress import Progress, silent
from classifier.errors import InputError
from classifier.model import store
from classifier.spelling import ranking
from classifier.spelling.candidates import DefaultSpace, PaperSpace, skeleton, unpack
from classifier.strings.representatives import evenly

KIND = store.Kind("spelling", 1)

_SPACES: dict[str, type[DefaultSpace | PaperSpace]] = {"default": DefaultSpace, "paper": PaperSpace}
_NEAREST = 48  # Words taken from the embedding,
_RANKED = 10  # and those of them, with the fewest edits, that are scored in full.
_SPARE_EDITS = 2  # How many more edits than the closest a candidate may have.
_BATCH = 4096
_MOST_EXAMPLES = 30_000  # Bounds the memory that learning takes.

_composed = partial(unicodedata.normalize, "NFC")  # An accent can be typed as a character of its own.


class Speller:
    def __init__(self, manifest: store.Manifest, arrays: store.Arrays) -> None:
        self.manifest, self.arrays = manifest, arrays
        self._space = _SPACES[manifest["method"]](arrays)
        self._words = unpack(arrays["words"])
        self._valid = set(self._words)
        self._skeletons = unpack(arrays["skeletons"]) if "skeletons" in arrays else []

    @classmethod
    def open(cls, path: Path | str) -> "Speller":
        return cls(*store.load(Path(path), KIND))

    def save(self, path: Path | str) -> None:
        store.save(Path(path), KIND, self.manifest, self.arrays)

    @classmethod
    def build(
        cls,
        words: Iterable[str],
        frequencies: Mapping[str, float] | None = None,
        corrections: Iterable[tuple[str, str]] = (),
        *,
        method: str = "default",
        threads: int | None = None,
        progress: Progress = silent,
    ) -> "Speller":
        """`corrections` pairs a misspelling with a word that was meant. The paper's method uses none."""
        if method not in _SPACES:
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(_SPACES)}.")
        vocabulary = sorted({_composed(word.strip()) for word in words} - {""})
        if not vocabulary or any("\n" in word for word in vocabulary):
            raise InputError("The word list needs at least one word, and each on one line.")
        counts = Counter({_composed(word): count for word, count in (frequencies or {}).items()})
        progress("Embedding the words", 0)
        with threadpool_limits(1):  # The work is shared out already.
            arrays = _SPACES[method].build(vocabulary, counts, threads)
        speller = cls({"method": method, "words": len(vocabulary)}, arrays)
        if method == "default":
            progress("Learning from the corrections", 0.7)
            speller._learn(corrections)
        progress("Done", 1)
        return speller

    def correct(self, words: Iterable[str]) -> list[str]:
        """The likeliest word for each. A word of the list, or one without letters, comes back unchanged."""
        return [suggestions[0] for suggestions in self.suggest(words, 1)]

    def suggest(self, words: Iterable[str], count: int = 5) -> list[list[str]]:
        """Up to `count` words for each, likeliest first."""
        if isinstance(words, str) or not 1 <= count <= _RANKED:
            raise InputError(f"Give a list of words, and ask for 1 to {_RANKED} suggestions for each.")
        typed = [(word, _composed(word.strip())) for word in words]
        wrong = sorted({word for _, word in typed if word not in self._valid and any(map(str.isalpha, word))})
        found: dict[str, list[str]] = {}
        for start in range(0, len(wrong), _BATCH):
            batch = wrong[start : start + _BATCH]
            found.update(zip(batch, self._ranked(batch, count), strict=True))
        return [found.get(word, [original]) for original, word in typed]

    def _ranked(self, words: list[str], count: int) -> Iterable[list[str]]:
        if self.manifest["method"] == "paper":
            for row in self._space.nearest(words, count)[0]:
                yield [self._words[number] for number in row[row >= 0]]
            return
        weights, known = self.manifest["weights"], self.manifest["corrections"]
        for word, found in zip(words, self._candidates(words), strict=True):
            ranked = sorted(found, key=lambda candidate: -ranking.score(weights, found[candidate]))
            yield list(dict.fromkeys(known.get(word, []) + ranked))[:count]

    def _candidates(self, words: Sequence[str]) -> Iterable[dict[str, ranking.Features]]:
        for word, row, distances in zip(words, *self._space.nearest(words, _NEAREST), strict=True):
            numbers, distances = row[row >= 0].tolist(), distances[row >= 0]
            skeletons = [self._skeletons[number] for number in numbers]
            closest = process.extract(skeleton(word), skeletons, scorer=OSA.distance, limit=_RANKED)
            counts = self.arrays["counts"][numbers]
            candidates = (
                ranking.Candidate(
                    self._words[numbers[place]], counts.item(place), distances.item(place), edits
                )
                for _, edits, place in closest
                if edits <= closest[0][1] + _SPARE_EDITS
            )
            yield {candidate.word: ranking.features(word, candidate) for candidate in candidates}

    def _learn(self, corrections: Iterable[tuple[str, str]]) -> None:
        known: dict[str, list[str]] = {}
        for pair, _ in Counter(
            (_composed(wrong), _composed(right)) for wrong, right in corrections
        ).most_common():
            if pair[0] not in self._valid and pair[1] in self._valid:
                known.setdefault(pair[0], []).append(pair[1])
        examples = evenly(sorted(known), _MOST_EXAMPLES)
        weights = ranking.learn(
            [(found, word in known[wrong]) for word, found in candidates.items()]
            for wrong, candidates in zip(examples, self._candidates(examples), strict=True)
        )
        self.manifest |= {"corrections": known, "weights": weights}

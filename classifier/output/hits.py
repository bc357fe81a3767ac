"""Reading stored alignments as neighbours."""

from functools import cached_property

import numpy as np
import orjson

from classifier.core.ragged import expand, offsets
from classifier.core.sequences import Sequences
from classifier.model import Model
from classifier.output.grouping import first_of_each, grouped, joined_by, pair_keys
from classifier.output.labels import labels_of
from classifier.output.predictions import Neighbour, ProfileMatch, made

_STEPS = np.frombuffer(b"IDM", np.uint8)


class Hits:
    """A column for each field of a neighbour, made only when asked for. `lengths` are the records'."""

    def __init__(self, model: Model, hits: np.ndarray, blocks: np.ndarray, lengths: np.ndarray) -> None:
        self._model, self._hits, self._blocks, self._lengths = model, hits, blocks, lengths

    def columns(self, *fields: str) -> list[list]:
        return [each if isinstance(each, list) else each.tolist() for each in map(self.column, fields)]

    def neighbours(self) -> list[Neighbour]:
        return made(Neighbour, self.columns(*Neighbour._fields))

    def profile_matches(self) -> list[ProfileMatch]:
        return made(ProfileMatch, self.columns(*ProfileMatch._fields))

    @cached_property
    def families(self) -> tuple[np.ndarray, np.ndarray]:
        """Indices into the hits, and their proteins' families, each once."""
        owner, domain = self._model.proteins.domains_of(self._hits["target"])
        family = self._model.proteins.domains["family"][domain]
        kept = first_of_each(pair_keys(owner, family))
        return owner[kept], family[kept]

    def column(self, field: str) -> list | np.ndarray:
        hits, model = self._hits, self._model
        match field:
            case "id":
                return _ids(model.proteins.ids, hits["target"])
            case "consensus":
                return list(map(model.consensus, hits["target"].tolist()))
            case "family":
                return joined_by(self._family_ids(), self.families[0], len(hits), "")
            case "families":
                return grouped(tuple(self._family_ids()), self.families[0], len(hits))
            case "evalue":
                return three_digits(hits["evalue"])
            case "cigar":
                return _cigars(*self._steps)
        return self._numbers(field)

    def _numbers(self, field: str) -> np.ndarray:
        hits = self._hits
        match field:
            case "identity":
                return identities(hits)
            case "coverage":
                return coverages(hits, self._lengths)
            case "query_start" | "start":
                return hits[field] + 1
            case "columns":
                return _columns(hits)
            case "mismatches":
                return hits["pairs"] - hits["matches"]
            case "gaps":
                return np.diff(self._steps[2]) - (hits["last_block"] - hits["first_block"])
            case "number":
                return hits["target"]
        return hits[field]

    def _family_ids(self) -> np.ndarray:
        return labels_of(self._model).ids[self.families[1]]

    @cached_property
    def _steps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The lengths and kinds of all the alignments' steps, and where each alignment's begin."""
        first, last = self._hits["first_block"], self._hits["last_block"]
        bounds = offsets(last - first)
        own = self._blocks.take(-expand(1 - last, 1 - first)[1], axis=0)  # They are stored last first.
        # The insertion and the deletion before each block, and then its pairs.
        steps = own.copy()
        for side in 0, 1:
            steps[1:, side] -= own[:-1, side] + own[:-1, 2]
            steps[bounds[:-1][first < last], side] = 0
        taken = np.flatnonzero(steps != 0)
        return steps.take(taken), taken % 3, np.searchsorted(taken, 3 * bounds)


def identities(hits: np.ndarray) -> np.ndarray:
    return _percent(hits["matches"], _columns(hits))


def coverages(hits: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`lengths` are the records'."""
    return _percent(hits["query_end"] - hits["query_start"], lengths[hits["record"]])


def three_digits(values: np.ndarray) -> list[float]:
    """Only a parser finds the float that prints as 1.79e-84, and orjson's is many times faster than ours."""
    logs = np.log10(np.where(values > 0, values, 1))
    powers = np.floor(logs) - 2
    digits = np.rint(10 ** (logs - powers)) * (values > 0)
    text, commas = _written(np.stack([digits, powers], axis=1).astype(np.int32).ravel())
    text[commas[::2]] = ord("e")
    return orjson.loads(text.data)


def _ids(ids: Sequences, which: np.ndarray) -> list[str]:
    """Gathered at once, a line each."""
    starts, stops = ids.starts[which], ids.starts[which + 1] + 1
    letters = ids.letters.take(expand(starts, stops)[1], mode="clip")
    letters[np.cumsum(stops - starts) - 1] = ord("\n")
    return str(letters.data, "utf-8", "replace").split("\n")[:-1]


def _cigars(lengths: np.ndarray, kinds: np.ndarray, bounds: np.ndarray) -> list[str]:
    """In a list of the lengths, each comma becomes its step's letter."""
    text, commas = _written(lengths)
    text[commas] = _STEPS[kinds]
    ended = np.insert(text[1 : commas.max(initial=0) + 1], np.append(0, commas)[bounds[1:]], ord(" "))
    return str(ended.data, "ascii").split(" ")[:-1]


def _written(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As a JSON list, and the place of the comma or bracket after each."""
    text = np.frombuffer(bytearray(orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)), np.uint8)
    return text, np.append(np.flatnonzero(text == ord(",")), len(text) - 1)[: len(numbers)]


def _columns(hits: np.ndarray) -> np.ndarray:
    return hits["query_end"] - hits["query_start"] + hits["end"] - hits["start"] - hits["pairs"]


def _percent(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return np.round(1000.0 * parts / np.maximum(wholes, 1)) / 10

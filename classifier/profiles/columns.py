"""From aligned relatives to the residues that each column of a profile expects."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from classifier.align.alignments import ALIGNMENT, Alignments
from classifier.align.blosum import REPLACEMENT
from classifier.align.targets import Profiles
from classifier.compiled.jit import kernel, writable
from classifier.core.sequences import BACKGROUND, CODE, LETTERS, UNKNOWN, Sequences
from classifier.core.threads import in_parts

_WHOLE = 255  # A column's frequencies add up to this.
_SHARES = np.arange(_WHOLE + 1) / _WHOLE
_ENTROPY = (-_SHARES * np.log(np.maximum(_SHARES, 1e-9))).astype(np.float32)
_PSEUDOCOUNTS = 3.0  # BLOSUM62 weighs as much as this many further kinds of residue in a column.
_STRETCH = 31  # Columns over which variety is averaged: one conserved column among varied ones is telling.
_LEAST_BACKGROUND = 0.01  # No residue is impossible.
_PART = 20_000  # Columns at a time, so that their chances stay in the cache.
_NO_COLUMNS = np.zeros((0, UNKNOWN), np.uint8)


class Columns(NamedTuple):
    """How often each residue was seen in each column, in 255ths."""

    frequencies: np.ndarray
    centres: Sequences

    def chances(self, part: np.ndarray) -> np.ndarray:
        """For a run of profiles: the less varied a stretch's relatives are, the more BLOSUM62 fills in."""
        counts = self.frequencies[self.centres.starts[part[0]] : self.centres.starts[part[-1] + 1]]
        variety = np.exp(uniform_filter1d(_ENTROPY.take(counts) @ np.ones(UNKNOWN, np.float32), _STRETCH))
        filled = (_PSEUDOCOUNTS / (_PSEUDOCOUNTS + variety - 1))[:, None]
        seen = counts * np.float32(1 / _WHOLE)
        chances = (1 - filled) * seen + filled * (seen @ REPLACEMENT.astype(np.float32))
        # A column of unknown residues has no counts: it expects the background.
        missing = np.maximum(1 - seen @ np.ones(UNKNOWN, np.float32), _LEAST_BACKGROUND)
        return chances + missing[:, None] * BACKGROUND.astype(np.float32)

    def profiles(self, threads: int | None) -> Profiles:
        profiles = Profiles.blank(self.centres)

        def fill(part: np.ndarray) -> None:
            scores = np.rint(2 * np.log2(self.chances(part) / BACKGROUND.astype(np.float32)))
            own = np.split(scores, self.centres.starts[part[1:]] - self.centres.starts[part[0]])
            for profile, values in zip(part, own, strict=True):
                profiles.put(profile, values)

        list(in_parts(fill, self.centres.lengths, threads, _PART))
        return profiles


class _Rows(NamedTuple):
    """What is aligned to the centres."""

    found: Alignments  # In order of centre, and each centre itself first.
    starts: np.ndarray  # Of each centre's.
    sources: Sequences
    frequencies: np.ndarray  # Of the sources, if they are profiles.
    own_weight: float


@writable
class _Piles(NamedTuple):
    seen: np.ndarray  # For one profile's columns: how often each residue, then how many kinds.
    sums: np.ndarray  # Likewise: each residue's weight, then the total.
    frequencies: np.ndarray  # The result, for all profiles.


def blend(
    centres: Sequences,
    own: np.ndarray,
    own_weight: float,
    found: Alignments,
    sources: Sequences | Columns,
    threads: int | None,
) -> Columns:
    """Pile up what is aligned to each centre: sequences, or other profiles' columns.

    `own` is each centre's number among the sources.
    """
    sequences, frequencies = (
        (sources.centres, sources.frequencies) if isinstance(sources, Columns) else (sources, _NO_COLUMNS)
    )
    itself, blocks = np.zeros(centres.size, ALIGNMENT), np.zeros((centres.size, 3), np.int32)
    itself["query"], itself["target"], blocks[:, 2] = own, np.arange(centres.size), centres.lengths
    itself["first_block"], itself["last_block"] = itself["target"], itself["target"] + 1
    found = Alignments.join(Alignments(itself, blocks), found)
    found = found.take(np.argsort(found.table["target"], kind="stable"))
    starts = np.searchsorted(found.table["target"], np.arange(centres.size + 1))
    columns = Columns(np.empty((len(centres.letters), UNKNOWN), np.uint8), centres)

    rows = _Rows(found, starts, sequences, frequencies, own_weight)

    def pile(part: np.ndarray) -> None:
        seen, sums = np.empty((2, centres.lengths[part].max(), LETTERS + 1), np.float32)
        _pile(part, centres, rows, _Piles(seen, sums, columns.frequencies))

    list(in_parts(pile, centres.lengths, threads))
    return columns


@kernel
def _pile(part: np.ndarray, centres: Sequences, aligned: _Rows, piles: _Piles) -> None:
    """Rows get Henikoff's weights, so near copies count as one."""
    (found, starts, sources, frequencies, own_weight), (seen, sums, out) = aligned, piles
    for profile in part:
        origin, length = centres.starts[profile], centres.starts[profile + 1] - centres.starts[profile]
        for column in range(length):
            for code in range(LETTERS + 1):
                seen[column, code] = sums[column, code] = 0
        rows = found.table[starts[profile] : starts[profile + 1]]
        for row in rows:
            for block in found.blocks[row.first_block : row.last_block]:
                for step in range(block[2]):
                    code = CODE[sources.letters[sources.starts[row.query] + block[0] + step]]
                    seen[block[1] + step, LETTERS] += seen[block[1] + step, code] == 0
                    seen[block[1] + step, code] += 1
        for number, row in enumerate(rows):
            start, rarity, pairs = sources.starts[row.query], 0.0, 0
            for block in found.blocks[row.first_block : row.last_block]:
                pairs += block[2]
                for step in range(block[2]):
                    counts = seen[block[1] + step]
                    rarity += 1 / (counts[LETTERS] * counts[CODE[sources.letters[start + block[0] + step]]])
            weight = np.float32(rarity / pairs * (1.0 if number else own_weight))
            for block in found.blocks[row.first_block : row.last_block]:
                for step in range(block[2]):
                    total, place = sums[block[1] + step], start + block[0] + step
                    total[LETTERS] += weight
                    if len(frequencies):
                        for code in range(UNKNOWN):
                            total[code] += weight * frequencies[place, code]
                    else:
                        total[CODE[sources.letters[place]]] += weight * _WHOLE
        for column in range(length):
            scale = np.float32(1) / sums[column, LETTERS]
            for code in range(UNKNOWN):
                out[origin + column, code] = np.int32(sums[column, code] * scale + np.float32(0.5))

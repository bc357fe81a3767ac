"""The profiles' index and its scan, against plain versions of the same."""

from itertools import accumulate, product

import numpy as np
import pytest

from classifier.align.seeds import masked, seed_keys
from classifier.core.layout import LANES, PROFILE_PATTERN, SEED_CLASSES, SKETCH_CLASSES, SKETCH_SCORES
from classifier.core.sequences import AMINO_ACIDS, BACKGROUND, Sequences
from classifier.methods.classifying import searcher_of
from classifier.methods.default.searching.matches import EFFORT
from classifier.profiles import extensions
from classifier.profiles import scan as scanning
from classifier.profiles.columns import Columns
from classifier.profiles.extensions import Effort
from classifier.profiles.indexing import index_profiles
from classifier.profiles.scan import scan, shortlist


@pytest.mark.parametrize("sensitive", [False, True])
def test_the_scan_finds_a_centre_on_its_own_diagonal(small_model, sensitive):
    database = searcher_of(small_model).database
    centres = database.clusters.profiles.centres
    shortened = centres.cut(centres.starts[:-1] + 3, centres.starts[1:])
    query, profile, diagonal = scan(
        masked(shortened), database.sketches, database.clusters.lookup.seeds, EFFORT[sensitive]
    )
    assert ((query == profile) & (diagonal == 3)).sum() > 0.9 * centres.size


def plain_shortlist(text, sketches, index, effort):
    """The score and diagonal of each profile that reaches the floor."""
    classes = {letter: number for number, letters in enumerate(SKETCH_CLASSES) for letter in letters}

    def level(column, position):
        letter = text[position] if 0 <= position < len(text) else "X"
        return int(sketches.columns[column]) >> 2 * classes.get(letter, len(SKETCH_CLASSES)) & 3

    def extend(column, position, steps):
        best = reached = 0
        for first in range(0, len(steps), LANES):
            if not 0 <= column + steps[first + LANES - 1] < len(sketches.columns):
                break
            scores = (SKETCH_SCORES[level(column + s, position + s)] for s in steps[first : first + LANES])
            totals = list(accumulate(scores, initial=reached))
            best, reached = max(best, *totals), totals[-1]
            if reached < best - 16:
                break
        return best

    entries = np.concatenate(list(index.entries()))
    easing = max(0, np.log2(160 / (len(text) + 1)))
    window, floor, found = effort.window - int(3 * easing), effort.floor - int(6 * easing), {}
    for position, key in enumerate(seed_keys(Sequences.of([text]), PROFILE_PATTERN).tolist()):
        for column in entries[index.starts[key] : index.starts[key + 1]].tolist() if key >= 0 else ():
            left = (column - 4) // 16 * 16
            if sum(level(at, position + at - column) for at in range(left, left + LANES)) < window:
                continue
            profile = int(np.searchsorted(sketches.starts, column, side="right")) - 1
            before = column - sketches.starts[profile] - LANES
            score = extend(column, position, range(64))
            score += extend(column, position, range(-1, -65, -1))
            if score >= floor and not sketches.hidden[profile]:
                best, diagonal, bonus = found.get(profile, (0, 0, 0))
                if best and 0 < abs(before - position - diagonal) <= 40:
                    bonus = max(bonus, min(score, best) - floor // 2)
                found[profile] = (
                    (score, before - position, bonus) if score > best else (best, diagonal, bonus)
                )
    return {profile: (best + bonus, diagonal) for profile, (best, diagonal, bonus) in found.items()}


@pytest.mark.parametrize("cramped", [False, True])
def test_the_scan_is_its_plain_twin(small_model, starter_reference, cramped, monkeypatch):
    if cramped:  # Bins fill up, the queries are cut into runs, and the room for extensions runs out.
        monkeypatch.setattr(extensions, "_BIN_SIZE", 7)
        monkeypatch.setattr(scanning, "_POSITIONS", 1000)
        monkeypatch.setattr(scanning, "_PASSING", 0)
    database, effort = (
        searcher_of(small_model).database,
        Effort(substitutes=0, window=44, floor=24, profiles=6),
    )
    sketches = database.sketches._replace(hidden=np.arange(len(database.sketches.hidden)) % 7 == 0)
    texts = [p.sequence[:400] for p in starter_reference.proteins if "PF00085" in p.families][-12:]
    texts += [text[20:70] for text in texts] + [small_model.protein(3).sequence, "ACDEF"]
    found = shortlist(Sequences.of(texts), sketches, database.clusters.lookup.seeds, effort)
    assert (found.profiles >= 0).sum() > 50
    for text, *rows in zip(texts, *found, strict=True):
        plain = plain_shortlist(text, sketches, database.clusters.lookup.seeds, effort)
        best = sorted(plain, key=lambda profile: (-plain[profile][0], profile))[: effort.profiles]
        listed = [(profile, score, diagonal) for profile, diagonal, score in zip(*rows, strict=True)]
        assert [row for row in listed if row[0] >= 0] == [(profile, *plain[profile]) for profile in best]


@pytest.mark.parametrize("seed", range(3))
def test_columns_are_filed_under_their_best_seeds_within_the_budget(seed):
    random, lengths, per_column = np.random.default_rng(seed), [60, 3, 25], 8
    frequencies = (random.dirichlet(np.full(20, 0.2), sum(lengths)) * 255).astype(np.uint8)
    columns, wanted = Columns(frequencies, Sequences.of(["A" * n for n in lengths])), random.random(88) < 0.8
    index = index_profiles(columns, wanted, "1101", per_column, 1)
    filed = set(
        zip(np.repeat(range(12**3), np.diff(index.starts)), next(index.entries()).tolist(), strict=True)
    )

    members = np.array([[letter in group for group in SEED_CLASSES] for letter in AMINO_ACIDS])
    worth = np.log2(columns.chances(np.arange(3)) @ members) - 0.7 * np.log2(BACKGROUND @ members)
    for profile in (0, 2):
        first, stop = columns.centres.starts[profile : profile + 2]
        seeds = {
            (key, column + (profile + 1) * LANES): worth[column, a]
            + worth[column + 1, b]
            + worth[column + 3, c]
            for column in np.flatnonzero(wanted[first : stop - 3]) + first
            for key, (a, b, c) in enumerate(product(range(12), repeat=3))
        }
        own, budget = filed & seeds.keys(), per_column * np.sqrt(250 * wanted[first:stop].sum())
        assert own == set(sorted(seeds, key=seeds.get)[-len(own) :])
        assert 0.7 < len(own) / budget < 1.4
        filed -= own
    assert not filed

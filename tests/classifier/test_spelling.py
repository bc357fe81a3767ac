import random
import unicodedata

import numpy as np
import pytest

from classifier import RatVec, Speller
from classifier.errors import InputError
from classifier.spelling import candidates

WORDS = ["huis", "huid", "café", "Tweede Kamer", "btw-kosten", "gepakt", "drieëntwintig", "UNESCO"]


def invented(count):
    draw = random.Random(0)
    return sorted({"".join(draw.choices("abdegiklmnoprstu", k=draw.randint(6, 12))) for _ in range(count)})


@pytest.fixture(scope="module", params=["default", "paper"])
def speller(request):
    return Speller.build(WORDS, {"huis": 900, "huid": 10}, method=request.param)


def test_valid_words_and_lines_without_letters_come_back_unchanged(speller):
    words = [*WORDS, unicodedata.normalize("NFD", "café"), "", "1234", "?!"]
    assert speller.correct(words) == words


def test_misspellings_are_corrected_however_far_off(speller):
    assert speller.correct(["gepakd", "drieentwintigduizendste", "btw kosten"]) == [
        "gepakt",
        "drieëntwintig",
        "btw-kosten",
    ]


def test_a_saved_model_suggests_the_same(speller, tmp_path):
    speller.save(tmp_path / "model")
    words = ["huit", "cafe", "字", "x" * 900]
    assert Speller.open(tmp_path / "model").suggest(words) == [speller.suggest([word])[0] for word in words]


@pytest.mark.parametrize("method", ["default", "paper"])
def test_one_word_is_a_list(method):
    assert Speller.build(["huis"], method=method).suggest(["muis"]) == [["huis"]]


def test_case_accents_and_punctuation_cost_little():
    assert Speller.build(WORDS).correct(["unesco", "cafe", "tweedekamer"]) == [
        "UNESCO",
        "café",
        "Tweede Kamer",
    ]


@pytest.mark.parametrize("common", ["huis", "huid"])
def test_the_commoner_word_wins(common):
    assert Speller.build(WORDS, {common: 900}).correct(["huit"]) == [common]


@pytest.mark.parametrize("meant", ["d", "t"])
def test_edit_costs_are_learnt(meant):
    stems = invented(60)
    corrections = [(stem + "x", stem + meant) for stem in stems[:40]]
    speller = Speller.build([stem + end for stem in stems for end in "dt"], corrections=corrections)
    assert speller.correct([stem + "x" for stem in stems[40:]]) == [stem + meant for stem in stems[40:]]


def test_a_given_correction_is_followed_unless_it_changes_a_valid_word():
    speller = Speller.build(WORDS, corrections=[("woning", "huis"), ("huid", "huis"), ("gepakd", "nergens")])
    assert speller.correct(["woning", "huid", "gepakd"]) == ["huis", "huid", "gepakt"]


def test_searching_only_some_cells_finds_the_word(monkeypatch):
    monkeypatch.setattr(candidates, "_WORDS_IN_A_CELL", 20)
    words = invented(2000)
    found = Speller.build(words).correct([word[:3] + "z" + word[3:] for word in words[::10]])
    assert np.mean(np.array(found) == words[::10]) > 0.97


def test_the_papers_method_takes_the_nearest_vector():
    words = invented(150)
    typed = [word[::2] + "a" for word in words[:40]]
    embedding = RatVec("kondrak", kernel="poly", h=2, n_components=2000, scaling="eigenvalue").fit(words)
    distances = np.linalg.norm(embedding.transform(typed)[:, None] - embedding.transform(words), axis=2)
    chosen = [words.index(word) for word in Speller.build(words, method="paper").correct(typed)]
    assert np.allclose(distances[range(40), chosen], distances.min(axis=1), rtol=1e-3)  # Half precision.


def test_one_string_is_not_taken_for_a_list(speller):
    with pytest.raises(InputError, match="list of words"):
        speller.correct("huis")

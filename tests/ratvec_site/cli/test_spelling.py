import gzip
from pathlib import Path

import pytest

WORDS = "huis\nhuid\ncafé\nvan dien\n"


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", " \r\n").encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_every_line_gets_its_correction(ratvec, save):
    files = {
        "w": WORDS,
        "f": "huis 900\nvan dien\t3\n",
        "c": "kroeg\tcafé;bar\n",
        "q": "huit\n\nhuid\nkroeg\nvandien\n",
    }
    for name, text in files.items():
        Path(name).write_bytes(save(text))
    built = ratvec("spelling", "build", "w", "-o", "model", "--frequencies", "f", "--corrections", "c")
    assert "lacks the correction: 1." in built.err
    ran = ratvec("spelling", "correct", "-m", "model", "q")
    assert ran.out.decode() == "huit\thuis\n\t\nhuid\thuid\nkroeg\tcafé\nvandien\tvan dien\n"


def test_further_suggestions_are_further_columns(ratvec):
    Path("w").write_text(WORDS)
    Path("q").write_text("huiss")
    ratvec("spelling", "build", "w", "-o", "model")
    assert ratvec("spelling", "correct", "-m", "model", "q", "--suggestions", 2).out == b"huiss\thuis\thuid\n"


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        (["bad"], b"", "at least one word"),
        (["bad"], b"huis\ncaf\xe9\n", "Line 2 of the word list is not UTF-8"),
        (["bad"], b"huis 9\nhuid 3\n", "several columns"),
        (["bad"], b"x" * 2000, "limit of 1,000 characters"),
        (["w", "--frequencies", "bad"], b"huis 9\nhuid\n", "Line 2 of the frequencies"),
        (["w", "--corrections", "bad"], b"huit huis\n", "Line 1 of the corrections"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(ratvec, arguments, content, message):
    Path("w").write_text(WORDS)
    Path("bad").write_bytes(content)
    ran = ratvec("spelling", "build", *arguments, "-o", "model")
    assert (ran.status, Path("model").exists()) == (2, False)
    assert message in ran.err


def test_a_protein_model_is_refused(ratvec, small_model_path):
    ran = ratvec("spelling", "correct", "-m", small_model_path)
    assert ran.status == 2
    assert "not a spelling model" in ran.err

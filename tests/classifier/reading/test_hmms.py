import gzip
import io
import re

import pytest
from pyhmmer.easel import Alphabet
from pyhmmer.hmmer import hmmpress
from pyhmmer.plan7 import HMM

from classifier.core.references import Family
from classifier.errors import InputError
from classifier.reading.hmms import is_library, read_hmms


def written(*hmms, binary=False):
    file = io.BytesIO()
    for hmm in hmms:
        hmm.write(file, binary=binary)
    return file.getvalue()


@pytest.fixture
def two(small_hmms):
    return small_hmms["PF00085"].copy(), small_hmms["PF00037"].copy()


@pytest.fixture
def read(tmp_path):
    def read(data):
        (path := tmp_path / "upload").write_bytes(data)
        assert is_library(path)
        return read_hmms(path)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        lambda hmms: written(*hmms),
        lambda hmms: written(*hmms, binary=True),
        lambda hmms: gzip.compress(written(*hmms, binary=True)),
        lambda hmms: b"".join(gzip.compress(written(hmm)) for hmm in hmms),
        lambda hmms: b"\xef\xbb\xbf\r\n" + written(*hmms).replace(b"\n", b"\r\n"),
        lambda hmms: b"\n\n".join(map(written, hmms)) + b"\n\n",
        lambda hmms: written(*hmms, hmms[0]),
    ],
)
def test_a_library_reads_alike_however_it_was_saved(read, two, saved):
    hmms, families = read(saved(two))
    assert [(key, hmm.M, hmm.cutoffs.gathering) for key, hmm in hmms.items()] == [
        ("PF00085", 103, two[0].cutoffs.gathering),
        ("PF00037", 24, two[1].cutoffs.gathering),
    ]
    assert families["PF00037"] == Family("PF00037", "Fer4", "4Fe-4S binding domain")


def test_a_profile_without_an_accession_goes_by_its_whole_name(read, two):
    two[0].accession, two[0].name = None, "3.A.1.1"
    assert list(read(written(*two))[0]) == ["3.A.1.1", "PF00037"]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_versions_the_later_counts(read, two, order):
    two[0].accession, two[1].accession = "PF00001.9", "PF00001.10"
    hmms, families = read(written(*two[::order]))
    assert (hmms["PF00001"].M, families["PF00001"].name) == (24, "Fer4")


@pytest.mark.parametrize(
    ("spoilt", "message"),
    [
        (lambda hmms: written(HMM.sample(Alphabet.dna(), 20, 1)), "DNA or RNA"),
        (lambda hmms: written(hmms[0], HMM.sample(Alphabet.dna(), 20, 1)), "DNA or RNA"),
        (lambda hmms: b"HMMER2.0  [2.3.2]\nNAME  old\n", "hmmconvert"),
        (lambda hmms: written(*hmms)[:-900], "cut short after the profile 'PF00085'"),
        (lambda hmms: written(*hmms, binary=True)[:-900], "cut short after the profile 'PF00085'"),
        (lambda hmms: written(*hmms)[:300], "in its first profile"),
        (lambda hmms: re.sub(rb"STATS.*\n", b"", written(*hmms)), "no STATS"),
        (lambda hmms: re.sub(rb"(?m)^( +3 +)\d", rb"\g<1>0", written(*hmms)), "do not add up"),
        (lambda hmms: re.sub(rb"ACC .*", b"ACC   same", written(*hmms)), "Two different profiles"),
        (lambda hmms: re.sub(rb"LENG .*", b"LENG  20000", written(*hmms)), "20,000 columns"),
        (lambda hmms: written(HMM(hmms[0].alphabet, 10_001, "long"), binary=True), "10,001 columns"),
    ],
)
def test_refusals_name_the_cause(read, two, spoilt, message):
    with pytest.raises(InputError, match=message):
        read(spoilt(two))


def test_a_description_in_another_encoding_is_read(read, two):
    families = read(written(*two).replace(b"4Fe-4S binding", b"M\xfcller's"))[1]
    assert families["PF00037"].description.endswith("ller's domain")


@pytest.mark.parametrize("ending", ["h3f", "h3p", "h3i"])
def test_an_index_is_refused_for_the_file_beside_it(read, two, tmp_path, ending):
    hmmpress(two, tmp_path / "pressed")
    with pytest.raises(InputError, match="hmmpress"):
        read((tmp_path / f"pressed.{ending}").read_bytes())


def test_proteins_are_no_library(tmp_path):
    (path := tmp_path / "proteins.hmm").write_text(">HMMER3/f\nMKV\n")
    assert not is_library(path)

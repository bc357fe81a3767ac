import gzip
import re

import pytest

from classifier.core.progress import silent
from ratvec_site.catalogue import builds, swissprot
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.cli import main
from ratvec_site.refusals import WrongState
from tests import uniprot
from worker.builds import run_next


@pytest.fixture(autouse=True)
def mock(small_reference, data_folder, settings, monkeypatch):
    monkeypatch.setattr(swissprot, "PAUSES", (0, 0))
    with uniprot.serving(small_reference) as mock:
        settings.UNIPROT_URL, settings.PFAM_URL = mock.url, f"{mock.url}/pfam"
        yield mock


def spoil(mock, target, change, times=99):
    def spoiled(page, answer):
        if page == target and mock.requests.count(page) <= times:
            vars(answer).update(change(answer))

    mock.spoil = spoiled


def test_the_download_has_every_whole_protein_with_names_clans_and_release(small_reference, tmp_path):
    reference, source = swissprot.download(tmp_path, silent)
    assert {p.sequence for p in reference.proteins} == {p.sequence for p in small_reference.proteins}
    assert "PIECE" not in {p.id for p in reference.proteins}
    assert reference.families["PF00085"] == small_reference.families["PF00085"]._replace(clan="CL0001")
    assert source["release"] == "2026_04"


PASSING = {
    "429": lambda answer: {"status": 429, "headers": {"Retry-After": "0"}},
    "503": lambda answer: {"status": 503},
    "broken connection": lambda answer: {"sent": 1000},
    "cut inside a row": lambda answer: {"body": answer.body[:-30]},
    "a maintenance page": lambda answer: {"body": b"<html>Back soon</html>\n"},
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_repeats_only_its_page(mock, fault, small_reference, tmp_path):
    spoil(mock, 1, PASSING[fault], times=2)
    reference, _ = swissprot.download(tmp_path, silent)
    assert {p.sequence for p in reference.proteins} == {p.sequence for p in small_reference.proteins}
    assert mock.requests[:6] == ["clans", 0, 1, 1, 1, 2]


def test_it_waits_as_long_as_the_server_asks(mock, tmp_path, monkeypatch):
    monkeypatch.setattr(swissprot.time, "sleep", (pauses := []).append)
    spoil(mock, 0, lambda answer: {"status": 429, "headers": {"Retry-After": "7"}}, times=1)
    swissprot.download(tmp_path, silent)
    assert pauses == [7]


def without_last_row(answer):
    return {"body": b"".join(answer.body.splitlines(keepends=True)[:-1])}


@pytest.mark.parametrize(
    ("target", "change", "message"),
    [
        (1, PASSING["429"], "answered 429"),
        (1, PASSING["broken connection"], "broke off"),
        (1, lambda a: {"status": 400}, "answered 400"),
        (1, without_last_row, r"sent \d+ of \d+ proteins"),
        (1, lambda a: {"headers": a.headers | {"Link": ""}}, r"sent 200 of \d+ proteins"),
        (
            1,
            lambda a: {"headers": a.headers | {"Link": a.headers["Link"].replace("cursor=2", "cursor=1")}},
            "twice",
        ),
        (1, lambda a: {"headers": a.headers | {"x-uniprot-release": "2026_05"}}, "changed its release"),
        (0, lambda a: {"headers": {}}, "broken answer"),
        ("clans", lambda a: {"body": a.body[:-10]}, "broken answer"),
        ("clans", lambda a: {"body": gzip.compress(gzip.decompress(a.body)[:300])}, "names only"),
    ],
)
def test_a_broken_or_short_download_never_becomes_a_model(transactional_db, mock, target, change, message):
    spoil(mock, target, change)
    build = builds.fetch_swissprot(make_default=True)
    run_next()
    build.refresh_from_db()
    assert build.state == "failed"
    assert re.search(message, build.error)
    assert not ModelVersion.objects.exists()


def test_the_button_queues_one_fetch_at_a_time(admin_client):
    admin_client.post("/admin/catalogue/build/fetch/", {"make_default": "on"})
    with pytest.raises(WrongState, match="already being fetched"):
        builds.fetch_swissprot(make_default=False)


def test_the_command_builds_and_records_the_release(transactional_db, capsys):
    assert main(["models", "fetch", "swissprot", "--default"]) == 0
    model = ModelVersion.objects.get(is_default=True)
    assert (str(model), model.open().manifest["source"]["release"]) == ("swissprot:1", "2026_04")
    assert "fragment" in capsys.readouterr().err.lower()

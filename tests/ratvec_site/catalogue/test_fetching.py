import gzip
import re

import pytest

from classifier import classify_records
from classifier.core.progress import silent
from classifier.core.references import Family
from classifier.errors import InputError
from ratvec_site import retrying
from ratvec_site.catalogue import builds, fetching, files
from ratvec_site.catalogue.fetching import CLANS, downloads
from ratvec_site.catalogue.models import Build, Kind, ModelVersion
from ratvec_site.cli import main
from tests import uniprot
from worker.builds import run_next


@pytest.fixture(scope="module")
def published(small_reference):
    return uniprot.family_files([each._replace(clan="CL0001") for each in small_reference.families.values()])


@pytest.fixture(autouse=True)
def mock(small_reference, published, data_folder, settings, monkeypatch, tmp_path):
    monkeypatch.setattr(retrying, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(files, "downloads", lambda kind: tmp_path / "downloads" / kind)
    with uniprot.serving(small_reference, published) as mock:
        for name, url in mock.settings.items():
            setattr(settings, name, url)
        yield mock


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(downloads, "PATIENCE", 0)
    monkeypatch.setattr(fetching, "EXTRA_PATIENCE", 0)


def spoil(mock, target, change, times=99):
    def spoiled(page, answer):
        if page == target and mock.requests.count(page) <= times:
            vars(answer).update(change(answer))

    mock.spoil = spoiled


def fetch(by_hand=None):
    return fetching.fetch(Kind.SWISSPROT, silent, by_hand)


def sequences(reference):
    return {protein.sequence for protein in reference.proteins}


def pages(mock):
    return [page for page in mock.requests if isinstance(page, int)]


def test_the_download_has_every_whole_protein_with_names_clans_and_release(small_reference):
    reference, source = fetch()
    assert sequences(reference) == sequences(small_reference)
    assert "PIECE" not in {p.id for p in reference.proteins}
    family = reference.families["PF00085"]
    assert family[:4] == small_reference.families["PF00085"]._replace(clan="CL0001")[:4]
    assert dict(family.annotations)["interpro"] == "IPR000085"
    assert (dict(family.annotations)["go"], reference.terms["GO:8000085"]) == (
        "GO:8000085",
        "role of PF00085",
    )
    member = next(protein for protein in reference.proteins if protein.families == ("PF00085",))
    assert dict(member.annotations) == {
        "product": "Enzyme PF00085",
        "gene": "abcD",
        "organism": "Escherichia coli (strain K12)",
        "ec": "1.1.1.85",
        "go": "GO:0005737;GO:9000085",
    }
    assert reference.terms["GO:0005737"] == "cytoplasm"
    assert source["release"] == "UniProt 2026_04, Pfam 38.0"


@pytest.fixture
def with_profiles(mock, small_reference, small_hmms):
    """Publish a library too, and return the members of one of its families that Swiss-Prot lacks."""
    lacking = {id: hmm for id, hmm in small_hmms.items() if id not in small_reference.families}
    seeds = {id: [hmm.consensus.upper() + "A" * n for n in range(20)] for id, hmm in small_hmms.items()}
    families = [*small_reference.families.values(), *(Family(id, id, "Rare", "CL0002") for id in lacking)]
    mock.publish(uniprot.family_files(families, list(small_hmms.values()), seeds.items()))
    return min(lacking), seeds[min(lacking)]


def test_pfam_has_every_profile_and_seed_members_where_swissprot_has_none(with_profiles, small_hmms):
    rare, members = with_profiles
    reference, _ = fetching.fetch(Kind.PFAM, silent)
    assert reference.hmms.keys() == small_hmms.keys()
    assert (reference.families[rare].clan, dict(reference.families[rare].annotations)["interpro"]) == (
        "CL0002",
        f"IPR0{rare[2:]}",
    )
    seeded = [protein for protein in reference.proteins if "_ECOLI/" in protein.id]
    assert [p.sequence for p in seeded if rare in p.families] == [
        members[n] for n in (0, 2, 5, 7, 10, 12, 15, 17)
    ]
    assert not any("PF00085" in protein.families for protein in seeded)


def test_a_library_with_fewer_profiles_than_announced_is_refused(mock, with_profiles):
    mock.publish(
        mock.files | {"Pfam.version.gz": gzip.compress(b"Pfam release : 38.0\nPfam-A families : 99")}
    )
    with pytest.raises(InputError, match=r"of Pfam 38\.0's 99 profiles"):
        fetching.fetch(Kind.PFAM, silent)


PASSING = {
    "429": lambda answer: {"status": 429, "headers": {"Retry-After": "0"}},
    "503": lambda answer: {"status": 503, "body": b"Down for maintenance"},
    "broken connection": lambda answer: {"sent": 300},
    "cut inside a row": lambda answer: {"body": answer.body[:-30]},
    "a maintenance page": lambda answer: {"body": b"<html>Back soon</html>\n"},
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_repeats_only_its_page(mock, fault, small_reference):
    spoil(mock, 1, PASSING[fault], times=2)
    assert sequences(fetch()[0]) == sequences(small_reference)
    assert pages(mock)[:5] == [0, 1, 1, 1, 2]


def test_a_file_that_keeps_breaking_off_goes_on_where_it_stopped(mock):
    spoil(mock, CLANS, PASSING["broken connection"])
    assert fetch()[0].families["PF00085"].clan == "CL0001"
    assert mock.ranges == [(CLANS, start) for start in range(300, len(mock.files[CLANS]), 300)] != []


@pytest.mark.usefixtures("impatient")
def test_the_next_attempt_keeps_what_a_failed_one_had(mock, small_reference):
    spoil(mock, 2, PASSING["503"], times=1)
    with pytest.raises(InputError, match="goes on where it stopped"):
        fetch()
    assert sequences(fetch()[0]) == sequences(small_reference)
    assert pages(mock)[:5] == [0, 1, 2, 0, 2]
    assert mock.requests.count(CLANS) == 1


@pytest.mark.usefixtures("impatient")
def test_nothing_is_kept_of_an_earlier_release(mock, small_reference):
    spoil(mock, CLANS, PASSING["broken connection"], times=1)
    with pytest.raises(InputError):
        fetch()
    mock.publish(uniprot.family_files([f._replace(clan="CL0002") for f in small_reference.families.values()]))
    assert fetch()[0].families["PF00085"].clan == "CL0002"
    del mock.rows[150]
    assert len(fetch()[0].proteins) == len(small_reference.proteins) - 1


def flip_a_bit(answer):
    return {"body": answer.body[:4] + b"\1" + answer.body[5:]}  # In the date, which gzip does not check.


def test_a_file_without_the_publishers_checksum_is_fetched_again_but_not_for_ever(mock):
    spoil(mock, CLANS, flip_a_bit)
    with pytest.raises(InputError, match="three times, and it does not have the publisher's checksum"):
        fetch()
    spoil(mock, CLANS, flip_a_bit, times=4)
    assert fetch()[0].proteins


def without_last_row(answer):
    return {"body": b"".join(answer.body.splitlines(keepends=True)[:-1])}


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize(
    ("target", "change", "message"),
    [
        (0, PASSING["503"], "^Asking UniProt.*answered 503.*Down for maintenance.*Try again later"),
        (1, PASSING["broken connection"], "^Downloading the .* proteins.*broke off"),
        (1, lambda a: {"status": 400, "body": b"Invalid field"}, "answered 400.*Invalid field.*Check the"),
        (1, without_last_row, r"sent \d+ of \d+ proteins"),
        (1, lambda a: {"headers": a.headers | {"Link": ""}}, r"sent 200 of \d+ proteins"),
        (
            1,
            lambda a: {"headers": a.headers | {"Link": a.headers["Link"].replace("cursor=2", "cursor=1")}},
            "twice",
        ),
        (1, lambda a: {"headers": a.headers | {"x-uniprot-release": "2026_05"}}, "changed its release"),
        (0, lambda a: {"headers": {}}, "broken answer"),
        (CLANS, lambda a: {"body": a.body[:-10]}, f"^Downloading {CLANS}.*checksum"),
        (CLANS, lambda a: {"status": 404}, f"404 Not Found for /pfam/{CLANS}(?!.*again).*Check the address"),
    ],
)
def test_a_broken_or_short_download_never_becomes_a_model(transactional_db, mock, target, change, message):
    spoil(mock, target, change)
    build = builds.fetch(Kind.SWISSPROT, make_default=True)
    run_next()
    build.refresh_from_db()
    assert build.state == "failed"
    assert re.search(message, f"{build.step} {build.error}")
    assert not ModelVersion.objects.exists()


def test_a_table_that_lacks_most_families_is_refused(mock, small_reference):
    mock.publish(uniprot.family_files(list(small_reference.families.values())[:3]))
    with pytest.raises(InputError, match="names only 3 of"):
        fetch()


def test_a_mirror_with_the_bare_necessities_gives_a_model_that_says_what_it_lacks(mock, settings):
    mock.files, settings.GO_URL = {CLANS: mock.files[CLANS]}, ""
    reference, source = fetch()
    assert re.search("no GO terms: .*RATVEC_GO_URL.* no InterPro entries: .*404", source["lacks"])
    assert "no InterPro entries" in reference.report[-1]


def test_a_fetch_that_is_cancelled_during_a_pause_asks_no_more(transactional_db, mock):
    build = builds.fetch(Kind.SWISSPROT, make_default=True)
    spoil(mock, 1, lambda a: builds.cancel(build) or {"status": 429, "headers": {"Retry-After": "500"}})
    run_next()
    assert (pages(mock), Build.objects.get().state) == ([0, 1], "cancelled")


def test_the_button_queues_one_fetch_at_a_time(admin_client):
    clicks = [admin_client.post("/admin/catalogue/build/fetch/pfam/")["Location"] for _ in range(2)]
    assert clicks == [f"/admin/catalogue/build/{Build.objects.get(kind='pfam').pk}/change/"] * 2


@pytest.mark.parametrize(("source", "profiles"), [("swissprot", 0), ("pfam", 14)])
def test_the_command_builds_a_model_that_names_functions(
    transactional_db, with_profiles, capsys, source, profiles
):
    assert main(["models", "fetch", source, "--default"]) == 0
    version = ModelVersion.objects.get(is_default=True)
    assert (str(version), version.kind, version.profiles) == (f"{source}:1", source, profiles)
    assert "2026_04" in version.origin
    assert "fragment" in capsys.readouterr().err.lower()
    assert not files.downloads(source).exists()
    model = version.open()
    member = next(p for p in model.reference().proteins if p.families == ("PF00085",))
    row = next(classify_records(model, [member.sequence])).row
    assert (row.product, row.ec, row.interpro) == ("Enzyme PF00085", "1.1.1.85", "IPR000085")
    assert "GO:8000085" in row.go


def test_files_fetched_by_hand_are_checked_and_nothing_is_downloaded(mock, small_reference, tmp_path):
    for name, data in mock.files.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=r"lacks uniprot_sprot\.dat\.gz"):
        fetch(tmp_path)
    entries = "".join(
        f"ID   {p.id}_ECOLI   Reviewed;   {len(p.sequence)} AA.\nAC   {p.id};\n"
        + "".join(f"DR   Pfam; {family}; Name; 1.\n" for family in p.families)
        + f"SQ   SEQUENCE\n     {p.sequence}\n//\n"
        for p in small_reference.proteins
    )
    (tmp_path / "uniprot_sprot.dat.gz").write_bytes(packed := gzip.compress(entries.encode()))
    assert sequences(fetch(tmp_path)[0]) == sequences(small_reference)
    (tmp_path / "uniprot_sprot.dat.gz").write_bytes(packed[:-99])
    with pytest.raises(
        InputError, match=r"uniprot_sprot\.dat\.gz cannot be used: it is damaged or cut short"
    ):
        fetch(tmp_path)
    assert not mock.requests

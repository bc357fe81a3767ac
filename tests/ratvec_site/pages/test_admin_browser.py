"""The admin and the models' pages, in Chromium, against `ratvec serve`."""

import threading

import pytest
from playwright.sync_api import expect

from tests import services, uniprot
from tests.browser import PHONE, sign_in

PASSWORD = "a long enough password"
MARKUP = "<img/src=x>&amp'\""
STAFF = """
from django.contrib.auth.models import Permission, User
user = User.objects.create_user("builder", is_staff=True, password=%r)
user.user_permissions.set(Permission.objects.filter(codename="add_build"))
"""


@pytest.fixture(scope="module")
def mock(small_reference):
    with uniprot.serving(small_reference) as mock:
        yield mock


@pytest.fixture(scope="module")
def service(new_service_with_model, installed, mock):
    installed(services.program, "chromium")
    with new_service_with_model(**{f"RATVEC_{name}": url for name, url in mock.settings.items()}) as service:
        server = service.serve("--processes", 1).launch()
        service.run("createadmin", "root", input=PASSWORD)
        service.python(STAFF % PASSWORD)
        server.wait()
        yield service


@pytest.fixture
def admin(visit):
    def admin(name="root"):
        sign_in(page := visit("/admin/"), name, PASSWORD)
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()
        return page

    return admin


@pytest.fixture
def lab(small_reference, tmp_path):
    """A FASTA file, and a table in which two columns could be the family."""
    kinds = {"PF00085": MARKUP, "PF00186": "DHFR"}
    members = [
        p for kind in kinds for p in [p for p in small_reference.proteins if p.families == (kind,)][:8]
    ]
    reference, labels = tmp_path / "lab.fasta", tmp_path / "labels.tsv"
    reference.write_text("".join(f">{MARKUP}{p.id}\n{p.sequence}\n" for p in members))
    rows = (f"{MARKUP}{p.id}\t{kinds[p.families[0]]}\tshelf{n % 3}\n" for n, p in enumerate(members))
    labels.write_text("id\tsort\tplace\n" + "".join(rows))
    return reference, labels, members


def send_files(page, name, reference, labels):
    page.get_by_role("link", name="Build a model").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Reference files").set_input_files(reference)
    page.get_by_label("Label table").set_input_files(labels)
    page.get_by_role("button", name="Preview").dblclick(delay=20)
    expect(page.locator(".badge.preview, .errornote")).to_have_text("Preview")


def test_choose_a_column_build_make_default_classify_roll_back(admin, lab, service):
    reference, labels, members = lab
    send_files(page := admin(), "lab", reference, labels)
    expect(page.get_by_role("button", name="Build", exact=True)).to_have_count(0)
    page.get_by_role("group", name="Families", exact=True).get_by_label("DHFR").check()
    page.get_by_role("button", name="Preview these choices").click()
    expect(page.locator(".sample")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Build", exact=True).dblclick(delay=20)
    expect(page.locator(".badge.done, .errornote")).to_have_text("Done")
    page.get_by_role("button", name="Make default").click()
    expect(page.locator(".messagelist")).to_contain_text("lab:1 is now the default")
    page.goto("/admin/catalogue/build/")
    expect(page.locator("tr", has_text="of lab")).to_have_count(1)

    fasta = f">{MARKUP} {MARKUP}\n{members[0].sequence}\n" * 2
    service.wait(job := service.submit(fasta.encode(), name=MARKUP))
    job = job.removeprefix("/api/v1")
    for url in (job, f"{job}proteins/1/", "/models/lab/1/"):
        page.goto(url)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main image")).to_have_count(0)

    page.goto("/admin/catalogue/modelversion/")
    page.get_by_role("button", name="Roll back").click()
    expect(page.locator("tr", has_text="small:1").locator(".badge")).to_have_text("Default")
    page.goto("/")
    expect(page.get_by_label("Model", exact=True)).to_have_value("small:1")
    page.goto(job)
    expect(page.locator("main")).to_contain_text(MARKUP)


def test_a_stalled_fetch_holds_up_no_job_and_once_cancelled_no_build(admin, mock, service, proteins, lab):
    resume = threading.Event()
    mock.spoil = lambda page, answer: page == 1 and resume.wait(300)
    page = admin()
    page.get_by_role("link", name="Fetch Swiss-Prot").click()
    page.get_by_role("button", name="Fetch and build").click()
    expect(page.locator(".build")).to_contain_text("proteins of Swiss-Prot 2026_04")
    assert service.wait(service.submit(proteins(3)))["status"] == "finished"  # With one worker process.
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".badge")).to_have_text("Cancelled")
    page.goto("/admin/catalogue/build/fetch/pfam/")
    mock.files.pop("Pfam-A.hmm.gz")
    page.get_by_role("button", name="Fetch and build").click()
    expect(page.locator(".errornote")).to_contain_text(
        "404 Not Found for /pfam/Pfam-A.hmm.gz", timeout=60_000
    )
    expect(page.locator(".build")).to_contain_text("while at: Downloading Pfam-A.hmm.gz")
    resume.set()


def test_staff_who_may_only_add_see_their_build_and_no_button_that_they_may_not_press(admin, lab):
    page = admin("builder")
    expect(page.get_by_role("link", name="Import a model")).to_have_count(0)
    send_files(page, "theirs", *lab[:2])
    page.get_by_role("link", name="Change files").click()
    expect(page.get_by_label("Name")).to_have_value("theirs")
    expect(page.get_by_label("labels.tsv (label table)")).to_be_checked()
    expect(page.get_by_label("Make default")).to_have_count(0)


def test_no_label_of_a_models_map_is_cut_or_covered_on_a_phone(visit):
    page = visit("/models/small/1/", viewport=PHONE)
    frame = page.locator(".map").bounding_box()
    boxes = [label.bounding_box() for label in page.locator(".map text:visible").all()]
    assert len(boxes) > 1
    for number, box in enumerate(boxes):
        for start, size in (("x", "width"), ("y", "height")):
            assert frame[start] <= box[start] <= frame[start] + frame[size] - box[size]
        for other in boxes[:number]:
            sides = (("x", "width"), ("y", "height"))
            assert any(
                a[at] + a[size] <= b[at] + 4 for a, b in ((box, other), (other, box)) for at, size in sides
            )

"""The main journeys and the ways out of their dead ends, in Chromium, against `ratvec serve`."""

import itertools
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests import services
from tests.browser import PHONE, sign_in

INPUTS = Path(__file__).parents[2] / "inputs"
CLEAN = (INPUTS / "clean.fasta").read_text()
PASSWORD = "a long enough password"


@pytest.fixture(scope="module")
def service(new_service_with_model, installed):
    installed(services.program, "chromium")
    mail = {"EMAIL_URL": f"smtp://127.0.0.1:{services.free_port()}", "RATVEC_EMAIL_FROM": "lab@example.org"}
    with new_service_with_model(**mail) as service:
        web = service.serve("--no-worker").launch()
        service.worker(1).launch()
        service.python(
            "from django.contrib.auth.models import User\n"
            f"for name in ('alice', 'bob'):\n"
            f"    User.objects.create_user(name, name + '@example.org', {PASSWORD!r})"
        )
        web.wait()
        yield service


@pytest.fixture(scope="module")
def large_job(service, proteins):
    """The address of an anonymous job with three pages."""
    return f"/jobs/{service.wait(service.submit(proteins(120)))['id']}/"


def signed_in(page, name="alice"):
    page.goto("/account/sign-in/")
    sign_in(page, name, PASSWORD)
    page.get_by_role("link", name="Account").wait_for()
    return page


def end_session(page):
    page.context.clear_cookies(name="ratvec_session")


def classify(page, text, name=""):
    page.goto("/")
    page.get_by_label("Or paste sequences").fill(text)
    page.get_by_label("Job name").fill(name)
    page.get_by_role("button", name="Classify").click()


def rows(page):
    return page.locator(".records tbody tr")


def menu(page, name):
    page.locator("summary", has_text=name).click()
    return page.locator(".menu[open] > div")


def test_upload_table_protein_download(visit, service):
    page, fasta = visit(), INPUTS / "mixed-records.fasta"
    page.set_input_files("[name=file]", INPUTS / "refused" / "reads.fastq")
    page.get_by_role("button", name="Classify").click()
    expect(page.get_by_role("alert")).to_contain_text("FASTQ")

    page.set_input_files("[name=file]", fasta)
    page.get_by_role("button", name="Classify").click()
    expect(rows(page)).to_have_count(14)
    expect(page.get_by_role("link", name="<b>bold</b>")).to_be_visible()
    in_the_api = f"/api/v1{page.url.removeprefix(service.url)}"

    page.get_by_label("Search").fill("gene_0001")
    page.keyboard.press("Enter")
    expect(rows(page)).to_have_count(1)
    page.get_by_role("link", name="gene_0001").click()
    expect(page.locator(".domain")).to_have_count(2)
    page.locator(".domain").last.click()
    expect(page.locator("#neighbours")).to_contain_text("The evidence for Gp_dh_C")
    expect(page.locator(".alignment").first).to_be_visible()

    page.get_by_role("link", name=fasta.name).click()
    page.locator("summary", has_text="Download").press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name=re.compile("^tsv")).click()
    assert download.value.path().read_bytes() == service.results(in_the_api)


def test_dropped_folders_and_files_are_compared(visit, small_reference, tmp_path):
    members = {
        f: next(p for p in small_reference.proteins if p.families == (f,)) for f in ("PF00085", "PF00186")
    }
    for strain in range(8):
        own = ["PF00085", *["PF00186"] * 2 * (strain % 2)]
        path = tmp_path / (f"run/strain{strain}/proteins.faa" if strain < 7 else "late.faa")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f">g{n}\n{members[family].sequence}\n" for n, family in enumerate(own)))
    (tmp_path / "run" / ".DS_Store").write_bytes(bytes(9))
    (tmp_path / "run" / "blank.faa").touch()
    page = visit()
    drag = {
        "items": [],
        "files": [str(tmp_path / "run"), str(tmp_path / "late.faa")],
        "dragOperationsMask": 1,
    }
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": drag})
    expect(page.get_by_role("button", name="Remove the 9 files")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Remove the 9 files").click()
        page.set_input_files("[name=file]", tmp_path / "late.faa")
        page.get_by_role("button", name="Choose a folder", exact=True).click()
    chooser.value.set_files(tmp_path / "run")
    expect(page.locator("#chosen")).to_contain_text("late.faa, run/blank.faa, run/strain0/proteins.faa")
    page.get_by_role("button", name="Classify").click()

    expect(rows(page)).to_have_count(16)
    expect(page.locator("#samples tr", has_text="blank")).to_contain_text("empty")
    page.get_by_role("link", name="Compare the samples").click()
    expect(page.locator(".sets")).to_contain_text(re.compile(r"Core\s+1\s.*Shared\s+1\s.*Unique\s+0", re.S))
    page.get_by_text("Compare two groups").click()
    names = page.get_by_label("Group A").locator("option").all_inner_texts()
    page.get_by_label("Group A").select_option(
        label=[name for name in names if re.search("[135]|late", name)]
    )
    page.get_by_role("button", name="Compare the groups").click()
    expect(page.locator("#groups tbody tr")).to_contain_text(
        re.compile(r"DHFR.*4 of 4.*0 of 4.*0\.029", re.S)
    )

    with page.expect_download() as download:
        page.locator("#table").get_by_role("link", name="Save as SVG").click()
    saved = download.value.path().read_text()
    assert {"late", "DHFR_1"} <= set(ElementTree.fromstring(saved).itertext())
    assert "/jobs/" not in saved
    page.locator(".heat a", has_text="in late: 2 proteins").click()
    expect(rows(page)).to_have_count(2)
    expect(page.get_by_label("Sample", exact=True)).to_have_value("late")


def test_a_phone_without_scripts_gets_its_results_and_never_scrolls_sideways(visit):
    page = visit(viewport=PHONE, java_script_enabled=False)
    classify(page, (INPUTS / "clean.fasta").read_text(), name="x" * 200)
    expect(page.locator("tbody tr")).to_have_count(5)
    for url in (
        page.url,
        f"{page.url}proteins/1/",
        f"{page.url}all/family/",
        "/",
        "/jobs/",
        "/models/",
        "/models/small/1/",
    ):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], url


def test_the_words_of_the_chart_find_its_proteins(visit, large_job):
    page = visit(large_job)
    line = page.locator(".chart .line").first
    words, count = line.locator(".muted").inner_text(), line.locator(".number").inner_text()
    page.get_by_label("Search").fill(words)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation", name="Pages", exact=True)).to_contain_text(f"of {count}")


def test_the_table_sorts_as_it_reads_and_has_a_pager_on_each_side(visit, large_job):
    page = visit(large_job)
    expect(page.locator("#table a[rel=next]")).to_have_count(2)
    page.get_by_role("link", name="Protein", exact=True).click()
    expect(page.locator(".protein > a")).to_have_text([f"p{number}" for number in range(1, 51)])
    page.get_by_role("link", name="Family", exact=True).click()
    expect(page.locator("[aria-sort]")).to_have_text("Family")
    names = [name.casefold() for name in page.locator(".call:first-child a").all_inner_texts()]
    assert len(set(names)) > 1
    assert names == sorted(names)


def test_next_and_the_way_back_keep_the_tables_filter_order_and_page(visit, large_job):
    page = visit(f"{large_job}?search=test&sort=-id")
    page.get_by_role("link", name="p71", exact=True).click()
    page.locator(".domain").first.click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("h1")).to_have_text("p70")
    page.get_by_role("link", name="proteins.fasta").click()
    expect(page.locator(".protein > a").first).to_have_text("p70")
    expect(page.get_by_label("Search")).to_have_value("test")


def test_menus_stay_on_the_page_at_every_width(visit, large_job):
    page = visit(large_job)
    for width, name in itertools.product((320, 680, 700, 844, 1280), ("Download", "Rename", "Delete")):
        page.set_viewport_size({"width": width, "height": 800})
        box = menu(page, name).bounding_box()
        assert 0 <= box["x"] <= width - box["width"], (width, name)
        page.keyboard.press("Escape")


def test_a_box_that_scrolls_shows_it_and_map_labels_are_whole(visit, large_job):
    page = visit(f"{large_job}proteins/1/", viewport=PHONE)
    frame, label = (page.locator(part).bounding_box() for part in (".map", ".map text"))
    assert frame["x"] <= label["x"] <= frame["x"] + frame["width"] - label["width"]
    for label in page.locator(".domain text").filter(visible=True).all():
        room = label.locator("xpath=../../*[local-name()='rect']")
        assert label.bounding_box()["width"] < room.bounding_box()["width"]
    box = page.locator(".sequence")
    box.evaluate("box => Object.assign(box.style, {color: 'transparent', height: '5rem'})")
    box.evaluate("box => box.replaceChildren('A'.repeat(2000))")
    more_below = box.screenshot()
    box.evaluate("box => box.replaceChildren('A')")
    assert box.screenshot() != more_below


def test_a_paste_is_named_for_its_proteins_and_can_be_renamed(visit):
    classify(page := visit(), CLEAN)
    expect(rows(page)).to_have_count(5)
    expect(page.locator("h1")).to_have_text(f"{CLEAN.split()[0][1:]} and 4 more")
    menu(page, "Rename").get_by_label("Job name").fill("Run <7>")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Run <7>")

    menu(page, "Delete").get_by_role("button").dblclick()
    expect(page.get_by_role("status")).to_contain_text("The job is deleted")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Nothing is here")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_form_sent_after_its_session_has_ended_makes_no_public_job(visit, scripts):
    page = signed_in(visit(java_script_enabled=scripts))
    page.goto("/")
    page.get_by_label("Or paste sequences").fill(CLEAN)
    end_session(page)
    page.get_by_role("button", name="Classify").click()
    expect(page.get_by_role("alert")).to_contain_text("You were signed out")
    expect(page.get_by_label("Or paste sequences")).to_have_value(CLEAN)
    (other := page.context.new_page()).goto("/jobs/")
    expect(other.get_by_text("No jobs yet")).to_be_visible()
    if scripts:
        signed_in(other)
        page.get_by_role("button", name="Classify").click()
        expect(rows(page)).to_have_count(5)
        expect(menu(page, "Share")).to_contain_text("Only you can see this job")


def test_buttons_and_downloads_lead_through_sign_in_back_to_the_job(visit):
    classify(page := signed_in(visit()), CLEAN, name="Mine")
    expect(rows(page)).to_have_count(5)
    end_session(page)
    menu(page, "Delete").get_by_role("button").click()
    expect(page.get_by_role("status")).to_contain_text("nothing was changed")
    sign_in(page, "alice", PASSWORD)
    expect(page.locator("h1")).to_have_text("Mine")

    end_session(page)
    menu(page, "Download").get_by_role("link").first.click()
    page.locator("main").get_by_role("link", name="Sign in").click()
    sign_in(page, "alice", PASSWORD)
    expect(page.locator("h1")).to_have_text("Mine")
    page.goto("/account/")
    expect(page.locator("dl > div", has_text="Proteins stored")).to_contain_text(re.compile(r"\b(5|10) of"))


def test_a_token_is_made_once_and_can_go_with_the_old_password(visit):
    page = signed_in(visit(), "bob")
    page.goto("/account/")
    page.get_by_label("Name of a new token").fill("Pipeline")
    page.get_by_role("button", name="Create a token").dblclick()
    expect(page.get_by_label("New token", exact=True)).to_have_value(re.compile("ratvec_"))
    page.reload()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator(".errorlist, #secret")).to_have_count(0)

    page.get_by_role("link", name="Change password").click()
    page.get_by_label("Old password").fill(PASSWORD)
    for field in page.get_by_label("New password").all():
        field.fill("another long password")
    page.get_by_label("Revoke my API tokens too").check()
    page.get_by_role("button", name="Change it").click()
    expect(page.get_by_role("status")).to_contain_text("tokens are revoked")
    expect(page.locator("tbody tr")).to_have_count(0)


def test_an_account_asks_for_email_and_stops_it(visit):
    page = signed_in(visit())
    page.goto("/account/")
    for wanted, words in ((True, "get an email"), (False, "get no email")):
        page.get_by_label("It goes to alice@example.org").set_checked(wanted)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_contain_text(words)
        expect(page.get_by_label("Email me when a job ends")).to_be_checked(checked=wanted)

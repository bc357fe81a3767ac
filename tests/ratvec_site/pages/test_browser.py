"""The main journeys, in Chromium, against `ratvec serve`."""

import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests import services, uniprot
from tests.browser import DESKTOP, PHONE, chromium, sign_in

INPUTS = Path(__file__).parents[2] / "inputs"
PASSWORD = "a long enough password"
MARKUP = "<img/src=x>&amp'\""

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def mock(small_reference):
    with uniprot.serving(small_reference) as mock:
        yield mock


@pytest.fixture(scope="module")
def service(new_service, installed, small_model_path, mock):
    installed(services.program, "chromium")
    sources = {"RATVEC_UNIPROT_URL": mock.url, "RATVEC_PFAM_URL": f"{mock.url}/pfam"}
    with new_service(**sources).add_model(small_model_path) as service:
        web = service.serve("--no-worker").launch()
        service.run("createadmin", "root", input=PASSWORD)
        web.wait()
        yield service


@pytest.fixture(scope="module")
def start_worker(service):
    worker = service.worker(1)
    return lambda: worker.process or worker.launch()


@pytest.fixture(scope="module")
def browser(service):
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, service):
    """Call it for a new visitor's page. Script errors, blocked content and outside requests fail the test."""
    faults = []

    def visit(url="/", viewport=DESKTOP, **options):
        page = browser.new_context(base_url=service.url, viewport=viewport, **options).new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on(
            "console",
            lambda message: "Content Security Policy" in message.text and faults.append(message.text),
        )
        page.on("request", lambda request: request.url.startswith(service.url) or faults.append(request.url))
        page.goto(url)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults


def classify(page, text, name=""):
    page.goto("/")
    page.get_by_label("Or paste sequences").fill(text)
    page.get_by_label("Job name").fill(name)
    page.get_by_role("button", name="Classify").click()


def test_upload_progress_table_protein_download(visit, start_worker, expected):
    page, fasta = visit(), INPUTS / "mixed-records.fasta"
    page.set_input_files("[name=file]", INPUTS / "refused" / "genes.fna")
    page.get_by_role("button", name="Classify").click()
    expect(page.get_by_role("alert")).to_contain_text("nucleotides")

    page.set_input_files("[name=file]", fasta)
    page.get_by_role("button", name="Classify").click()
    expect(page.get_by_text("Next in the queue")).to_be_visible()
    start_worker()
    expect(page.locator("tbody tr")).to_have_count(14)
    expect(page.get_by_role("link", name="<b>bold</b>")).to_be_visible()

    page.get_by_label("Search").fill("gene_0001")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="gene_0001").click()
    expect(page.locator(".domain")).to_have_count(2)
    page.locator(".domain").last.click()
    expect(page.locator("#neighbours")).to_contain_text("The evidence for Gp_dh_C")
    expect(page.locator(".alignment").first).to_be_visible()

    page.get_by_role("link", name=fasta.name).click()
    page.locator("summary", has_text="Download").press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="tsv").click()
    assert download.value.path().read_bytes() == expected(fasta.read_bytes())


def test_build_make_default_classify_roll_back(visit, start_worker, small_reference, tmp_path):
    members = {
        f: [p for p in small_reference.proteins if p.families == (f,)][:8] for f in ("PF00085", "PF00186")
    }
    names = {"PF00085": MARKUP, "PF00186": "DHFR"}
    reference, labels = tmp_path / "lab.fasta", tmp_path / "labels.tsv"
    reference.write_text("".join(f">{MARKUP}{p.id}\n{p.sequence}\n" for f in members for p in members[f]))
    labels.write_text(
        "id\tfamily\n" + "".join(f"{MARKUP}{p.id}\t{names[f]}\n" for f in members for p in members[f])
    )
    start_worker()
    page = visit("/admin/")
    sign_in(page, "root", PASSWORD)
    page.get_by_role("link", name="Build a model").click()
    page.get_by_label("Name").fill("lab")
    page.get_by_label("Reference files").set_input_files(reference)
    page.get_by_label("Label table").set_input_files(labels)
    page.get_by_role("button", name="Build", exact=True).click()
    expect(page.locator(".badge.done, .errornote")).to_have_text("Done")
    page.get_by_role("button", name="Make default").click()
    expect(page.locator(".messagelist")).to_contain_text("lab:1 is now the default")

    classify(page, f">{MARKUP} {MARKUP}\n{members['PF00085'][0].sequence}\n" * 2, name=MARKUP)
    expect(page.locator(".chart")).to_contain_text(MARKUP)
    job = page.url
    for url in (job, f"{job}proteins/1/", "/jobs/", "/models/lab/1/"):
        page.goto(url)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main image")).to_have_count(0)

    page.goto("/admin/catalogue/modelversion/")
    page.get_by_role("button", name="Roll back").click()
    expect(page.locator("tr", has_text="small:1").locator(".badge")).to_have_text("Default")
    page.goto("/")
    expect(page.get_by_label("Model", exact=True)).to_have_value("small:1")
    page.goto(job)
    expect(page.locator(".chart")).to_contain_text(MARKUP)
    page.goto("/admin/jobs/worker/")
    expect(page.locator(".badge")).to_have_text("Live")


def test_fetching_swissprot_shows_progress_and_holds_up_no_job(visit, start_worker, mock, service, proteins):
    resume = threading.Event()
    mock.spoil = lambda page, answer: page == 1 and resume.wait(100)
    start_worker()
    page = visit("/admin/catalogue/build/fetch/")
    sign_in(page, "root", PASSWORD)
    page.get_by_label("Make default").uncheck()
    page.get_by_role("button", name="Fetch and build").click()
    expect(page.locator(".build")).to_contain_text("proteins of Swiss-Prot 2026_04")
    assert service.wait(service.submit(proteins(3)))["status"] == "finished"  # With one worker process.
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("tr", has_text="swissprot").locator(".badge")).to_have_text("Cancelled")
    resume.set()
    services.until(lambda: "of swissprot was cancelled" in service.logs())


def test_a_phone_without_scripts_gets_its_results_and_never_scrolls_sideways(visit, start_worker):
    start_worker()
    page = visit(viewport=PHONE, java_script_enabled=False)
    classify(page, (INPUTS / "clean.fasta").read_text(), name="x" * 200)
    expect(page.locator("tbody tr")).to_have_count(5)
    for url in (page.url, f"{page.url}proteins/1/", "/", "/jobs/", "/models/", "/models/small/1/"):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], url

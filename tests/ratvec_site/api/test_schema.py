"""The published schema and examples, against a real service."""

import re
import shlex
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from classifier.core.options import DEFAULTS
from tests import services

MANUAL = Path(__file__).parents[3] / "docs" / "api.md"
CONFIG = """
[parameters]
"path.id" = "{job}"
"path.record" = 1

[[operations]]
include-operation-id = "submitJob"
# No schema can say that text is FASTA, or that a model exists.
checks.positive_data_acceptance.expected-statuses = ["2xx", "422"]

[[operations]]
include-operation-id = "compareSamples"
# Nor how many samples a job has.
checks.positive_data_acceptance.expected-statuses = ["2xx", "400", "404"]
"""


@pytest.fixture(scope="module")
def service(new_service_with_model):
    with new_service_with_model() as service:
        service.serve("--processes", 1).start()
        yield service


def test_schemathesis_finds_nothing(service, proteins, tmp_path):
    job = service.wait(service.submit(proteins(30)))
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(job=job["id"]))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/api/v1/schema/"]
    command += ["--checks=all", "--max-examples=15", "--seed=1", "--phases=examples,coverage,fuzzing"]
    for which in ("--exclude-operation-id", "--include-operation-id"):  # The job must go last.
        ran = subprocess.run([*command, f"{which}=deleteJob"], cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "Traceback" not in service.logs()


@pytest.fixture(scope="module")
def browser(installed):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed(services.program, "chromium"))


@pytest.fixture
def page(browser, service):
    with browser.new_context(base_url=service.url) as context:
        yield context.new_page()


def submit_from_docs(page, fill):
    """With every other field as the page offers it."""
    page.locator("[id$=submitJob] .opblock-summary-control").click()
    page.get_by_role("button", name="Try it out").click()
    fill()
    with page.expect_response("**/api/v1/jobs/") as answer:
        page.get_by_role("button", name="Execute").click()
    return answer.value.json()


def test_the_docs_page_takes_pasted_fasta_under_the_policy_with_no_outside_request(page, service, proteins):
    complaints, requests = [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto("/api/v1/docs/")
    job = submit_from_docs(page, lambda: page.get_by_label("sequences").fill(proteins(3).decode()))
    assert (job["total"], job["name"]) == (3, "p1 and 2 more") and job.items() >= asdict(DEFAULTS).items()
    page.get_by_role("link", name="RatVec", exact=True).click()
    expect(page).to_have_url(f"{service.url}/")
    assert not complaints
    assert all(url.startswith((service.url, "data:")) for url in requests)


@pytest.fixture(scope="module")
def token(service):
    return service.python(
        "from django.contrib.auth.models import User; from ratvec_site.accounts import tokens\n"
        "print(tokens.create(User.objects.create_user('alice', password='secret'), 'test')[1])"
    )


def test_a_token_in_the_docs_pages_first_box_makes_a_private_job(page, service, token, proteins):
    def choose_file():
        page.set_input_files(
            "[type=file]", {"name": "a.faa", "mimeType": "text/plain", "buffer": proteins(2)}
        )

    page.goto("/api/v1/docs/")
    page.locator(".btn.authorize").click()
    page.locator(".modal-ux input").fill(token)
    page.locator(".modal-ux .authorize").click()
    page.locator(".close-modal").click()
    job = submit_from_docs(page, choose_file)
    assert job["total"] == 2 and service.http.get(job["page"]).status_code != 200


def test_the_docs_page_makes_no_open_job_once_its_session_has_ended(page, token, proteins):
    page.goto("/account/sign-in/?next=/api/v1/docs/")
    page.fill("[name=username]", "alice")
    page.fill("[name=password]", "secret")
    page.press("[name=password]", "Enter")
    page.wait_for_selector("#docs .opblock")
    page.context.clear_cookies(name="ratvec_session")
    answer = submit_from_docs(page, lambda: page.get_by_label("sequences").fill(proteins(1).decode()))
    assert "session has ended" in answer["detail"]


@pytest.mark.parametrize("language", ["sh", "python", "snakemake"])
def test_the_manuals_examples_work(service, installed, language, proteins, expected, tmp_path):
    code = re.search(f"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    code = code.replace("http://127.0.0.1:8000", service.url)
    if language == "sh":
        installed(services.program, "jq")
    if language == "snakemake":  # Only the rule's command is run.
        code = re.search('shell: "(.*)"', code)[1].replace("ratvec", shlex.join(services.RATVEC), 1)
        code = code.replace("{input:q}", "proteins.fasta").replace("{output:q}", "families.tsv")
    (tmp_path / "proteins.fasta").write_bytes(proteins(3))
    printed = subprocess.check_output(
        [sys.executable if language == "python" else "sh", "-c", code], cwd=tmp_path
    )
    if language == "python":
        assert sorted(line.split()[0] for line in printed.splitlines()) == [b"p1", b"p2", b"p3"]
    else:
        assert (tmp_path / "families.tsv").read_bytes() == expected(proteins(3), sample="proteins")

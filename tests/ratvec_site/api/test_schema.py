"""The published schema and examples, against a real service."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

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


def test_the_docs_page_works_under_the_policy_with_no_outside_request(service, installed):
    complaints, requests = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=installed(services.program, "chromium")).new_page()
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{service.url}/api/v1/docs/")
        page.get_by_text("/api/v1/models/").click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("small:1", timeout=30_000)
    assert not complaints
    assert all(url.startswith((service.url, "data:")) for url in requests)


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

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from classifier.output.formats import FORMATS
from ratvec_site.cli import client
from tests.services import free_port

INPUTS = Path(__file__).parents[2] / "inputs"
CLEAN = INPUTS / "clean.fasta"


@pytest.fixture(scope="module")
def service(new_service, small_model_path):
    with new_service() as service:
        service.add_model(small_model_path).serve().start()
        yield service


@pytest.fixture
def proxy(service):
    """Stands before the service. Its `meddle(request, response)` may change an answer, or lose it."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            answer = service.http.request(
                self.command, self.path, headers=headers | {"Accept-Encoding": ""}, content=body
            )
            if answer := server.meddle(f"{self.command} {self.path}", answer):
                self.send_response(answer.status_code)
                self.send_header("Content-Length", answer.headers.get("Promised", str(len(answer.content))))
                self.send_header("Location", answer.headers.get("Location", ""))
                self.end_headers()
                self.wfile.write(answer.content)

        do_GET = do_POST = forward

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_the_result_equals_that_of_classify(ratvec, service, expected):
    assert ratvec("submit", CLEAN, "--server", service.url)[:2] == (
        0,
        expected(CLEAN.read_bytes(), sample="clean"),
    )
    ran = ratvec("submit", CLEAN, "--server", f"{service.url}/api/v1/", "-o", "out.jsonl", "--neighbours", 2)
    assert ran.err.endswith("5 assigned, 0 unassigned, 0 skipped.\n")
    assert Path("out.jsonl").read_bytes() == expected(CLEAN.read_bytes(), "jsonl", "clean", neighbours=2)


def test_a_file_may_have_a_longer_name_than_a_job(ratvec, service):
    (path := Path(f"{'x' * 240}.fasta")).write_bytes(CLEAN.read_bytes())
    assert ratvec("submit", path, "--server", service.url).err.endswith(
        "5 assigned, 0 unassigned, 0 skipped.\n"
    )


def test_samples_give_the_bytes_of_classify_in_every_format(ratvec, service, small_model_path, contig):
    for folder, count in ("in/b", 12), ("in/a", 9):
        Path(folder).mkdir(parents=True)
        Path(folder, "contigs.fasta").write_bytes(contig(count))
    Path("in/notes.md").write_text("# Of 2 strains")
    inputs = INPUTS / "genes.fna", "in", INPUTS / "bins.tar.gz", "--min-identity", 60
    outputs = {side: [f"--output={side}.{each.extension}" for each in FORMATS.values()] for side in "xy"}
    here = ratvec("classify", *inputs, "-m", small_model_path, *outputs["x"])
    there = ratvec("submit", *inputs, "--server", service.url, *outputs["y"])
    for each in FORMATS.values():
        assert Path(f"x.{each.extension}").read_bytes() == Path(f"y.{each.extension}").read_bytes(), each
    assert (
        Path("y.matrix.tsv")
        .read_text()
        .startswith("family\tfamily_name\tgenes\ta_contigs\tb_contigs\ta\tb\n")
    )
    assert {line for line in here.err.splitlines() if "% " not in line} <= set(there.err.splitlines())


def test_an_empty_input_may_be_allowed(ratvec, service):
    ran = ratvec("submit", INPUTS / "refused" / "empty.fasta", "--server", service.url, "--allow-empty")
    assert ran.status == 0 and ran.out.startswith(b"record\t") and ran.out.count(b"\n") == 1


def test_standard_input_may_be_a_pipe(service, expected):
    ran = service.run("submit", "-", "--server", service.url, input=CLEAN.read_text())
    assert ran.stdout.encode() == expected(CLEAN.read_bytes())


def test_lost_answers_make_one_job_and_a_whole_result(ratvec, proxy, expected, monkeypatch):
    monkeypatch.setattr("ratvec_site.retrying.FIRST_PAUSE", 0.01)
    jobs, downloads = [], []

    def meddle(request, answer):
        if request.startswith("POST"):
            jobs.append(answer.json()["id"])
            return [None, httpx.Response(503), httpx.Response(429), answer][len(jobs) - 1]
        if "results." in request:
            downloads.append(request)
            if len(downloads) == 1:
                return httpx.Response(200, content=answer.content[:200], headers={"Promised": "999"})
        return answer

    proxy.meddle = meddle
    ran = ratvec("submit", CLEAN, "--server", proxy.url)
    assert (ran.status, ran.out) == (0, expected(CLEAN.read_bytes(), sample="clean"))
    assert (len(jobs), len(set(jobs)), len(downloads)) == (4, 1, 2)
    assert jobs[0] not in ran.err


def test_a_failed_job_fails_the_command(ratvec, proxy):
    def meddle(request, answer):
        failure = {"status": "failed", "error": "The model is damaged.", "caveat": "It is small."}
        return httpx.Response(answer.status_code, json=answer.json() | failure)

    proxy.meddle = meddle
    ran = ratvec("submit", CLEAN, "--server", proxy.url, "-o", "out.tsv")
    assert ran.status == 1 and "The model is damaged." in ran.err and "It is small." in ran.err
    assert not list(Path().iterdir())


def test_an_interrupt_cancels_the_job(ratvec, proxy, monkeypatch):
    requests = []
    proxy.meddle = lambda request, answer: requests.append(request) or answer

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(client.Client, "wait", interrupt)
    assert ratvec("submit", CLEAN, "--server", proxy.url).status == 130
    assert requests[-1].endswith("/cancel/")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([INPUTS / "refused" / "reads.fastq"], "FASTQ"),
        ([CLEAN, "--token", "wrong"], "token"),
        ([CLEAN, "--model", "absent"], "absent"),
        ([CLEAN, "--server", "localhost"], "--server takes"),
    ],
)
def test_a_refusal_gives_the_cause(ratvec, service, arguments, message):
    ran = ratvec("submit", "--server", service.url, *arguments)
    assert (ran.status, ran.out) == (2, b"") and message in ran.err


@pytest.mark.parametrize(
    "answer", [httpx.Response(200, text="<html>"), httpx.Response(302, headers={"Location": "/elsewhere"})]
)
def test_sequences_are_not_sent_to_another_kind_of_site(ratvec, proxy, answer):
    requests = []
    proxy.meddle = lambda request, _: requests.append(request) or answer
    ran = ratvec("submit", CLEAN, "--server", proxy.url)
    assert ran.status == 2 and "Check --server" in ran.err and len(requests) == 1


def test_an_address_that_never_answers_is_given_up(ratvec, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PATIENCE", 0.3)
    ran = ratvec("submit", CLEAN, "--server", f"http://127.0.0.1:{free_port()}")
    assert ran.status == 1 and "ratvec: No answer from" in ran.err

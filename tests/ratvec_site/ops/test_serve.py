import gzip
import http.client
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.services import SETUPS, free_port, until

# The small model stands in for the starter, which takes long to build.
SLOW_STARTER = """
import pathlib, sys, time

def starter_model(progress):
    progress("Halfway", 0.5)
    while not pathlib.Path("{go}").exists():
        time.sleep(0.05)
    return pathlib.Path("{model}")

if "worker.builder" in sys.orig_argv:
    import classifier.starter
    classifier.starter.starter_model = starter_model
"""


@pytest.fixture(scope="module", params=SETUPS)
def service(request, new_service_with_model):
    with new_service_with_model(request.param) as service:
        service.main = service.serve().start()
        yield service


only_embedded = pytest.mark.parametrize("service", ["embedded"], indirect=True)


def test_it_is_ready_when_it_says_so(service, proteins, expected):
    assert "ratvec createadmin" in service.logs()
    assert service.http.get("/readyz").status_code == 200
    assert service.http.get("/static/admin/css/base.css").status_code == 200
    assert service.http.get("/models/a%00/1/").status_code == 404
    assert service.results(service.submit(proteins(3000))) == expected(proteins(3000))
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    samples = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert samples["ratvec_jobs", "finished"] >= 1 and samples["ratvec_workers",] == 1


def test_simultaneous_callers_each_get_their_own_job_and_retries_share_one(service, proteins, expected):
    def call(count):
        files, headers = {"file": ("proteins.faa", proteins(count))}, {"Idempotency-Key": "same"}
        job = service.http.post("/api/v1/jobs/", files=files, headers=headers).headers["Location"]
        return job, service.results(job)

    counts = [count for count in range(1, 11) for _ in range(4)]
    with ThreadPoolExecutor(len(counts)) as pool:
        jobs, tables = zip(*pool.map(call, counts), strict=True)
    assert len(set(jobs)) == 10
    assert list(tables) == [expected(proteins(count)) for count in counts]


@only_embedded
@pytest.mark.parametrize("filling", [b"A", b"\n", b">a\nACDEFGHIKL\n"], ids=["line", "blank", "records"])
def test_a_bomb_is_refused_under_a_memory_cap(service, filling):
    resource = pytest.importorskip("resource")
    web = [pid for pid in service.main.pids() if b"ops.web" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    for pid in web:
        resource.prlimit(pid, resource.RLIMIT_DATA, (1_000_000_000, resource.RLIM_INFINITY))
    bomb = gzip.compress(b">a\n") + gzip.compress(filling * (10**6 // len(filling))) * 10_000  # 10 GB.
    answer = service.http.post("/api/v1/jobs/", files={"file": bomb})
    assert answer.status_code == 422 and re.search("more than|past the limit", answer.json()["detail"])
    peaks = [int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) for pid in web]
    assert max(peaks) < 400_000  # Kilobytes.
    for pid in web:  # It counts the stacks of threads, of which the next tests need many.
        resource.prlimit(pid, resource.RLIMIT_DATA, (resource.RLIM_INFINITY,) * 2)


def test_stalled_clients_hold_up_nobody(service, proteins, expected):
    job = service.submit((b">" + b"x" * 400 + b"\n") * 5000)  # Its table has 2 MB.
    table = service.results(job)
    with service.stalled(200, 200, f"{job}results.tsv") as clients:
        assert {client.recv(12, socket.MSG_PEEK) for client in clients[200:]} == {b"HTTP/1.1 200"}
        assert [service.http.get(path, timeout=30).status_code for path in ("/readyz", "/")] == [200, 200]
        assert service.results(service.submit(proteins(3))) == expected(proteins(3))
        (resumed := http.client.HTTPResponse(clients[-1])).begin()
        assert resumed.read() == table
    assert " ERROR " not in service.logs()


@only_embedded
def test_refused_clients_that_never_close_hold_up_nobody(service):
    with service.stalled(downloads=100, path="not a path") as clients:
        assert {client.recv(12) for client in clients} == {b"HTTP/1.1 400"}
        assert service.http.get("/healthz", timeout=30).is_success  # Each once took two seconds.


@only_embedded
def test_many_large_uploads_at_once_all_get_the_database(service):
    fasta = b">a " + b"x" * 1_000_000 + b"\nMKVLAAGIEELK\n"
    with ThreadPoolExecutor(100) as pool:
        jobs = list(pool.map(service.submit, [fasta] * 100))
    assert service.wait(jobs[-1])["status"] == "finished" and "locked" not in service.logs()


@only_embedded
def test_an_administrator_needs_a_sound_password_and_can_be_recovered(service):
    assert service.run("createadmin", "root", input="123\n", check=False).returncode == 2
    service.run("createadmin", "root", input="a long enough phrase\n")
    service.python(
        "from django.contrib.auth.models import User; User.objects.update(is_active=0, is_staff=0)"
    )
    assert "--reset" in service.run("createadmin", "root", input="", check=False).stderr
    service.run("createadmin", "root", "--reset", input="another long phrase\n")
    with httpx.Client(base_url=service.url, follow_redirects=True, trust_env=False) as browser:
        form = browser.get("/admin/").url
        fields = {"username": "root", "password": "another long phrase"}
        browser.post(form, data=fields | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        assert browser.get("/admin/").url.path == "/admin/"


@only_embedded
@pytest.mark.parametrize("how", ["ctrl-c", "parent killed"])
def test_no_process_outlives_the_command(service, how):
    if service.main.process.poll() is not None:
        service.main.start()
    if how == "ctrl-c":
        service.main.signal(signal.SIGINT)
        assert service.main.process.wait() == 0
    else:
        service.main.process.kill()
        service.main.process.wait()
    until(lambda: not service.main.pids())
    assert "Traceback" not in service.logs()


@pytest.mark.parametrize("setup", SETUPS)
def test_new_servers_answer_during_the_one_first_build(
    new_service, setup, small_model_path, tmp_path, proteins
):
    (tmp_path / "sitecustomize.py").write_text(
        SLOW_STARTER.format(model=small_model_path, go=tmp_path / "go")
    )
    with new_service(setup, PYTHONPATH=str(tmp_path)) as service:
        main = service.serve("--processes", 1).launch()
        service.server("serve", "--no-worker", "--port", free_port()).start()
        until(lambda: "% Halfway" in main.log.read_text())
        assert (
            f"page is up at {service.url}" in main.log.read_text() and "is ready" not in main.log.read_text()
        )
        assert service.http.get("/").is_success and not service.http.get("/readyz").json()["model"]
        with pytest.raises(RuntimeError, match=r"503 .*building its first model"):
            service.submit(proteins(1))
        (tmp_path / "go").touch()
        main.wait()
        assert [model["id"] for model in service.http.get("/api/v1/models/").json()["results"]] == [
            "starter:1"
        ]
        assert service.results(service.submit(proteins(1)))


def refusal(service, *arguments):
    ran = service.run(*arguments, check=False)
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1), ran.stderr
    return ran.stderr


def test_a_port_in_use_gets_one_line(new_service):
    with new_service() as service, socket.create_server(("127.0.0.1", service.port)):
        assert "already in use" in refusal(service, "serve", "--port", service.port)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("RATVEC_DATA_DIR", f"{__file__}/data", "Cannot write to the data folder"),
        ("RATVEC_PUBLIC_URL", "example.org", "https://"),
        ("RATVEC_KEEP_DAYS", "many", "whole number"),
        ("RATVEC_KEEP_DAYS", "9999999", "from 0 to"),  # No job could end: its expiry is past any date.
        ("DATABASE_URL", f"postgres://ratvec@127.0.0.1:{free_port()}/ratvec", "Cannot open the database"),
    ],
    ids=["data folder", "public url", "number", "large number", "database"],
)
def test_an_unusable_setting_gets_one_line(new_service, name, value, cause):
    with new_service(**{name: value}) as service:
        assert cause in refusal(service, "serve", "--port", service.port)

"""The fault table of docs/deployment.md, with real processes."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from classifier.methods.building import build
from classifier.model import Model
from classifier.reading.references import read_reference
from tests.services import SETUPS, until

HOOKS = Path(__file__).parents[2] / "faults"
only_postgres = pytest.mark.parametrize("site", ["postgres"], indirect=True)


def children(parent, command=""):
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,args="], text=True).splitlines()
    return [int(line.split()[0]) for line in listing if int(line.split()[1]) == parent and command in line]


class Site:
    """A web tier and a worker, whose work can be held at a known point."""

    def __init__(self, service):
        self.service, self.faults = service, service.folder / "faults"
        self.faults.mkdir()
        service.environment |= {
            "PYTHONPATH": os.pathsep.join([str(HOOKS), *sys.path]),
            "FAULTS": str(self.faults),
        }
        self.web, self.worker = service.serve("--no-worker"), service.worker()
        self.start()

    def start(self):
        stopped = [
            one for one in (self.web, self.worker) if not one.process or one.process.poll() is not None
        ]
        for server in [server.launch() for server in stopped]:
            server.wait()

    def close(self):
        (self.faults / "closed").touch()

    def held(self, count=1):
        """The ids of the processes now held."""
        until(lambda: len(list(self.faults.glob("held-*"))) >= count)
        return [int(path.name.removeprefix("held-")) for path in self.faults.glob("held-*")]

    def open(self):
        for path in self.faults.iterdir():
            path.unlink()

    def halfway(self, fasta):
        """A job with some chunks done and one in a worker's hands."""
        self.close()
        job = self.service.submit(fasta)
        self.held()
        until(lambda: self.service.state(job)["done"])
        return job

    def kill(self, victim):
        if victim == "process":
            for pid in {*self.held(), *children(self.pool())}:  # Idle ones too.
                os.kill(pid, signal.SIGKILL)
        else:
            self.worker.kill()
        if victim == "service":
            self.web.kill()
        self.open()
        self.start()

    def pool(self):
        [pid] = children(self.worker.process.pid, "worker.pool")
        return pid

    def pause(self):
        """Stop the worker outside a transaction: SQLite has one lock, which nobody else could take."""
        self.worker.signal(signal.SIGSTOP)
        if "DATABASE_URL" not in self.service.environment:
            with closing(sqlite3.connect(self.service.data / "database/ratvec.sqlite3", 0.5)) as database:
                try:
                    database.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError:
                    self.worker.signal(signal.SIGCONT)
                    time.sleep(0.1)
                    self.pause()

    def models(self, name):
        return [
            one for one in self.service.http.get("/api/v1/models/").json()["results"] if one["name"] == name
        ]

    def ready(self):
        return self.service.http.get("/readyz").json()


@pytest.fixture(scope="module")
def sites(new_service_with_model):
    started = {}

    def site(setup):
        if setup not in started:
            started[setup] = Site(new_service_with_model(setup, RATVEC_LEASE_SECONDS="2"))
        return started[setup]

    yield site
    for one in started.values():
        one.service.__exit__()


@pytest.fixture(params=SETUPS)
def site(request, sites):
    site = sites(request.param)
    site.start()
    yield site
    site.open()
    print(site.service.logs()[-5000:])


@pytest.fixture(scope="module")
def fasta(proteins):
    """Two chunks, with `hold` in the second. Empty records fill the first at little cost."""
    return proteins(50) + b">empty\n" * 10_000 + proteins(50).replace(b">p25 ", b">hold ")


@pytest.fixture(scope="module")
def undisturbed(expected, fasta):
    return expected(fasta)


@pytest.fixture(scope="module")
def other_reference(small_reference_fasta, tmp_path_factory):
    path = tmp_path_factory.mktemp("other") / "reference.fasta"
    path.write_text("".join(small_reference_fasta.read_text().splitlines(keepends=True)[:80]))
    return path


@pytest.fixture(scope="module")
def other_model_path(other_reference):
    build(read_reference([other_reference])).save(path := other_reference.with_name("model"))
    return path


START_BUILD = """
from django.core.files import File
from ratvec_site.catalogue import builds, models
builds.submit(models.Build(name="{name}"), [("reference", File(open("{path}", "rb"), "reference.fasta"))])
"""


SUBSCRIBE = """
from django.contrib.auth.models import User
from ratvec_site.accounts.models import Subscription
User.objects.update(email="a@example.org")
Subscription.objects.create(user=User.objects.get())
"""
OUTBOX = "from ratvec_site.jobs.models import Notice; print([each.state for each in Notice.objects.all()])"
# To the database, that is the same as every time it holds being ahead.
CLOCK_SET_BACK = """
from datetime import timedelta
from django.db.models import F
from ratvec_site.jobs.models import Chunk, Job, Lane, Worker
for kind, column in ((Chunk, "beat_at"), (Job, "served_at"), (Lane, "served_at"), (Worker, "seen_at")):
    kind.objects.update(**{column: F(column) + timedelta(days=1)})
"""


def result(site, job):
    return site.service.results(job, seconds=60)


@pytest.fixture(scope="module")
def killed_with_default_settings(new_service_with_model, fasta):
    with new_service_with_model() as service:
        site = Site(service)
        job, killed_at = site.halfway(fasta), datetime.now(UTC)
        site.kill("service")
        yield service, job, killed_at


@pytest.mark.usefixtures("killed_with_default_settings")  # Its long lease runs out meanwhile.
@pytest.mark.parametrize("victim", ["process", "worker", "service"])
def test_sigkill_mid_job_and_mid_build(site, victim, fasta, undisturbed, other_reference, other_model_path):
    site.close()
    site.service.python(START_BUILD.format(name=victim, path=other_reference))
    job = site.halfway(fasta)  # Also shows that a build holds up no job.
    site.held(2)
    site.kill(victim)
    assert result(site, job) == undisturbed
    [built] = until(lambda: site.models(victim), 60)
    assert built["checksum"] == Model.open(other_model_path).manifest["checksum"]


def test_sigkill_while_genes_are_called(site, proteins, contig):
    files = {"a.faa": proteins(5), "hold.fna": contig(8), "empty.faa": b"", "b.fna": contig(5, "other")}
    undisturbed = result(site, site.service.submit(files))
    site.close()
    job = site.service.submit(files)
    site.kill("process")
    assert result(site, job) == undisturbed and b"\thold\tcontig\t" in undisturbed


def test_default_settings_resume_within_a_minute(killed_with_default_settings, undisturbed):
    service, job, killed_at = killed_with_default_settings
    assert service.results(job) == undisturbed
    assert datetime.fromisoformat(service.state(job)["ended_at"]) - killed_at < timedelta(minutes=1)


def test_a_worker_paused_past_its_lease_wakes_and_harms_nothing(site, fasta, undisturbed):
    job = site.halfway(fasta)
    other = site.service.worker(1)
    site.pause()
    site.open()
    try:
        other.start()
        assert result(site, job) == undisturbed
    finally:
        other.kill()
        site.worker.signal(signal.SIGCONT)
    until(lambda: "dropped" in site.worker.log.read_text())
    assert result(site, job) == undisturbed
    assert site.service.state(job)["done"] == site.service.state(job)["total"]


@pytest.mark.parametrize("site", ["embedded"], indirect=True)
def test_a_pool_that_stops_answering_is_replaced(site, fasta, undisturbed):
    os.kill(site.pool(), signal.SIGSTOP)
    assert result(site, site.service.submit(fasta)) == undisturbed
    assert "does not answer" in site.worker.log.read_text()


@pytest.mark.parametrize("site", ["embedded"], indirect=True)
def test_a_hung_step_is_ended_and_an_email_outlasts_a_restart(site, smtp, proteins, expected):
    service, fasta = site.service, proteins(1).replace(b">p1 ", b">hold ")
    mail = {"EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}", "RATVEC_EMAIL_FROM": "ratvec@example.org"}
    site.worker.kill()
    worker, smtp.refusal = service.worker(1, RATVEC_HUNG_SECONDS="3", **mail).start(), "451 Later"
    try:
        service.sign_in("alice")
        service.python(SUBSCRIBE)
        site.close()
        job = service.submit(fasta)
        [hung] = site.held()
        until(lambda: hung not in worker.pids())
        site.open()
        assert result(site, job) == expected(fasta) and "in faulty_classify_batch" in worker.log.read_text()
        until(lambda: "email was not sent" in worker.log.read_text())
        worker.kill()
        smtp.refusal = None
        worker.launch()
        until(lambda: smtp.received)
        worker.process.terminate()
        worker.process.wait()
        assert service.python(OUTBOX) == "['done']" and [to for to, _ in smtp.received] == [["a@example.org"]]
    finally:
        worker.kill()
        del service.http.headers["Authorization"]


def test_a_clock_set_back(site, fasta, undisturbed):
    job = site.halfway(fasta)
    site.worker.kill()
    site.service.python(CLOCK_SET_BACK)
    assert not site.ready()["worker"]
    site.open()
    site.start()
    assert result(site, job) == undisturbed


@only_postgres
def test_redis_down_at_submission(site, redis, fasta, undisturbed):
    redis.kill()
    try:
        job = site.service.submit(fasta)
        assert site.ready().items() >= {"ready": False, "broker": False, "database": True}.items()
    finally:
        redis.start()
    assert result(site, job) == undisturbed


@only_postgres
def test_redis_restarted_empty(site, redis, fasta, undisturbed):
    site.close()
    jobs = [site.service.submit(fasta) for _ in range(3)]
    site.held(2)
    redis.kill()
    redis.start()
    site.open()
    jobs.append(site.service.submit(fasta))
    assert [result(site, job) for job in jobs] == [undisturbed] * 4


@only_postgres
def test_postgresql_restarted(site, postgres, fasta, undisturbed):
    job = site.halfway(fasta)
    postgres.kill()
    try:
        site.open()
        answer = site.service.http.get(job)
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "5")
        assert site.service.http.get("/healthz").is_success and not site.ready()["database"]
        until(lambda: "The database failed" in site.worker.log.read_text())
    finally:
        postgres.start()
    assert result(site, job) == undisturbed


def test_a_message_delivered_twice(site, fasta, undisturbed):
    job = site.halfway(fasta)
    site.service.python("from ratvec_site import celery; assert celery.wake(20)")
    assert len(site.held()) == 1
    site.open()
    assert result(site, job) == undisturbed


def test_cancel_racing_with_a_running_job(site, fasta, undisturbed):
    job = site.halfway(fasta)
    dropped = site.worker.log.read_text().count("dropped")
    cancelled = site.service.http.post(f"{job}cancel/").json()
    site.open()
    until(lambda: site.worker.log.read_text().count("dropped") > dropped)
    assert site.service.state(job) == cancelled and cancelled["status"] == "cancelled"
    site.service.http.post(f"{job}retry/")
    assert result(site, job) == undisturbed


def test_delete_racing_with_a_running_job(site, fasta, undisturbed):
    before = set(site.service.data.glob("files/jobs/*"))
    job = site.halfway(fasta)
    assert site.service.http.delete(job).status_code == 204
    site.open()
    until(lambda: set(site.service.data.glob("files/jobs/*")) == before)
    assert site.service.http.get(job).status_code == 404
    assert result(site, site.service.submit(fasta)) == undisturbed


def test_a_new_default_model_racing_with_a_running_job(site, fasta, undisturbed, other_model_path):
    job = site.halfway(fasta)
    site.service.add_model(other_model_path, "other")
    try:
        site.kill("process")  # So that the rest is surely claimed after the change.
        assert result(site, job) == undisturbed
        assert result(site, site.service.submit(fasta)) != undisturbed
    finally:
        site.service.python(
            "from ratvec_site.catalogue import versions; versions.make_default(versions.find('small'))"
        )


def test_a_full_disk(site, fasta, undisturbed):
    earlier = site.service.submit(fasta)
    site.service.wait(earlier)
    job = site.halfway(fasta)
    (site.faults / "full").touch()
    (site.faults / "closed").unlink()
    assert "disk is full" in site.service.wait(job)["error"]
    with pytest.raises(RuntimeError, match=r"507 .*disk is full"):
        site.service.submit(fasta)
    assert result(site, earlier) == undisturbed
    site.open()
    site.service.http.post(f"{job}retry/")
    assert result(site, job) == undisturbed


def test_a_damaged_model_file(site, fasta, undisturbed, other_model_path):
    before = set(site.service.data.glob("files/models/*"))
    site.service.run("models", "import", other_model_path, "--name", "fragile")
    [folder] = set(site.service.data.glob("files/models/*")) - before
    assert result(site, site.service.submit(fasta, model="fragile"))  # Now it is mapped and trusted.
    with max(folder.iterdir(), key=lambda path: path.stat().st_size).open("r+b") as file:
        file.seek(200)
        file.write(b"damage")
    assert "damaged" in site.service.wait(site.service.submit(fasta, model="fragile"))["error"]
    assert result(site, site.service.submit(fasta)) == undisturbed


def test_a_record_that_kills_its_worker_is_alone_skipped(site, proteins, expected):
    fasta = proteins(12).replace(b">p5 ", b">poison ")
    rows, wanted = result(site, site.service.submit(fasta)).splitlines(), expected(fasta).splitlines()
    poisoned = rows.pop(5).decode().split("\t")
    assert (poisoned[1], poisoned[3]) == ("poison", "skipped") and "crashed a worker" in poisoned[13]
    assert rows == wanted[:5] + wanted[6:]


def test_logs_name_jobs_by_number_and_hold_no_secrets(site, proteins):
    job = site.service.submit(proteins(1))
    result(site, job)
    site.service.http.get(f"{job}results.nothing")
    logs = site.service.logs()
    assert re.search(r"Job \d+ queued", logs)
    assert job.split("/")[-2] not in logs and proteins(1).split()[-1][:20].decode() not in logs

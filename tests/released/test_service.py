"""A data folder of the first release, under today's service."""

import json
from pathlib import Path

import pytest

from tests.services import Service, until

COLUMNS = 14  # Of the table that the release wrote. Later ones stand after them.


def as_released(now, then):
    """What `now` has in the places that `then` has. Later releases may add names to an object."""
    if isinstance(then, dict):
        return {name: as_released(now[name], value) for name, value in then.items()}
    return [as_released(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


def check_finished_jobs(service, jobs, gave):
    for name in ("finished", "finished-paper"):
        rows = [line.split("\t")[:COLUMNS] for line in service.results(jobs[name]).decode().splitlines()]
        assert rows == [line.split("\t") for line in (gave / f"{name}.tsv").read_text().splitlines()]
        then = list(map(json.loads, (gave / f"{name}.jsonl").read_bytes().splitlines()))
        now = list(map(json.loads, service.results(jobs[name], "jsonl").splitlines()))
        assert as_released(now, then) == then
        assert as_released(service.state(f"{jobs[name]}predictions/2/"), then[1]) == then[1]
        table = service.state(f"{jobs[name]}predictions/")["results"]
        assert [[row[column] for column in rows[0]] for row in table] == [
            [row[column] for column in rows[0]] for row in then
        ]


def without_samples(lines):
    """The release knew no samples."""
    return [json.loads(line) | {"sample": None} for line in lines.splitlines()]


@pytest.fixture
def service(stored):
    with Service(stored) as service:
        token = json.loads((stored / "gave" / "service.json").read_text())["token"]
        service.http.headers["Authorization"] = f"Bearer {token}"
        yield service


def test_an_upgraded_service_keeps_all_that_it_had(service, stored):
    ids = json.loads((stored / "gave" / "service.json").read_text())["jobs"]
    jobs = {name: f"/api/v1/jobs/{id}/" for name, id in ids.items()}
    service.serve("--no-worker").start()
    states = {name: service.state(job)["status"] for name, job in jobs.items()}
    assert states == {name: name.partition("-")[0] for name in jobs}
    check_finished_jobs(service, jobs, stored / "gave")

    service.http.post(f"{jobs['failed']}retry/").raise_for_status()
    service.worker(1).launch()
    clean = (Path(__file__).parents[1] / "inputs" / "clean.fasta").read_bytes()
    today = service.results(service.submit(clean, model="lab:1"), "jsonl", seconds=300)
    for name in ("queued", "failed"):
        assert without_samples(service.results(jobs[name], "jsonl")) == without_samples(today)
    assert service.wait(service.submit(clean, model="paper:1"))["status"] == "finished"
    check_finished_jobs(service, jobs, stored / "gave")

    states = "from ratvec_site.catalogue.models import Build; print(*(b.state for b in Build.objects.all()))"
    assert service.python(states) == "done done failed"
    models = stored / "data" / "files" / "models"
    service.http.delete(jobs["finished-paper"]).raise_for_status()
    until(lambda: len(list(models.iterdir())) == 3)  # Today's two, and the one that the other job names.
    assert service.results(jobs["finished"], "jsonl")

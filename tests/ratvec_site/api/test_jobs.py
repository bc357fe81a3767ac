import json
from pathlib import Path

import pytest

from classifier.output.formats import FORMATS
from classifier.output.predictions import Row

MIXED = (Path(__file__).parents[2] / "inputs" / "mixed-records.fasta").read_bytes()


@pytest.fixture
def job(post, work, tiny_chunks):
    path = post(MIXED, name='../"ré\r\nsumé".faa')["Location"]
    work()
    return path


def test_every_download_is_what_the_command_line_writes(job, client, expected):
    for format in FORMATS:
        assert client.get(f"{job}results.{format}").getvalue() == expected(MIXED, format, "genome"), format


def test_a_jobs_name_cannot_steer_the_file_name(job, client):
    assert client.get(f"{job}results.tsv")["Content-Disposition"] == 'attachment; filename="re-sume-faa.tsv"'


def test_pages_of_predictions_add_up_to_the_table(job, client, expected):
    rows, page = [], f"{job}predictions/?page_size=4"
    while page:
        answer = client.get(page).json()
        rows, page = rows + answer["results"], answer["next"]
    whole = [json.loads(line) for line in expected(MIXED, "jsonl", "genome").splitlines()]
    assert rows == [{key: one[key] for key in (*Row._fields, "description")} for one in whole]
    shown = [{key: one[key] for key in (*rows[0], "neighbours", "regions")} for one in whole]
    assert [client.get(f"{job}predictions/{row['record']}/").json() for row in rows] == shown


def test_filters_agree_with_the_counts(job, client):
    state = client.get(job).json()
    for status in ("assigned", "unassigned", "skipped"):
        assert client.get(f"{job}predictions/?status={status}").json()["count"] == state[status]
    largest = client.get(f"{job}families/").json()["results"][0]
    assert (
        client.get(f"{job}predictions/", {"family": largest["family"]}).json()["count"] == largest["proteins"]
    )


def test_what_does_not_exist_is_refused(job, client, detail):
    assert "sort" in detail(client.get(f"{job}predictions/?sort=colour"), 400)
    assert "wait" in detail(client.get(f"{job}?wait=nan"), 400)
    assert "page 9" in detail(client.get(f"{job}predictions/?page=9"), 404)
    assert "from 1" in detail(client.get(f"{job}predictions/0/"), 404)
    assert "tsv" in detail(client.get(f"{job}results.xls"), 404)


def test_there_are_no_partial_results(post, client, detail):
    job = post()["Location"]
    assert "queued" in detail(client.get(f"{job}results.tsv"), 409)
    assert client.post(f"{job}cancel/").json()["status"] == "cancelled"
    assert "cancelled" in detail(client.get(f"{job}predictions/"), 409)


def test_a_finished_job_cannot_be_cancelled_or_retried(job, client, detail):
    assert "finished" in detail(client.post(f"{job}cancel/"), 409)
    assert "failed or cancelled" in detail(client.post(f"{job}retry/"), 409)


def test_deleting_removes_the_files_at_once(job, client, detail, data_folder):
    assert client.delete(job).status_code == 204
    assert "no such job" in detail(client.get(job), 404)
    assert not list(data_folder.glob("jobs/*"))


def test_a_list_holds_only_the_callers_jobs(post, client, client_of, alice, bob):
    post()
    own = post(client=client_of(alice)).json()["id"]
    lists = [
        caller.get("/api/v1/jobs/").json()["results"] for caller in (client_of(alice), client_of(bob), client)
    ]
    assert [[job["id"] for job in jobs] for jobs in lists] == [[own], [], []]


def test_a_job_can_be_renamed(job, client):
    assert client.patch(job, {"name": " Soil\n2 "}, content_type="application/json").status_code == 200
    assert client.get(job).json()["name"] == "Soil 2"


def test_usage_is_the_callers_own(post, client, client_of, alice):
    post(client=client_of(alice))
    used = [
        [quota["used"] for quota in one.get("/api/v1/usage/").json()] for one in (client_of(alice), client)
    ]
    assert used[0][:2] == [1, 2] and used[0][2] > 0 and used[1] == [0, 0, 0]


def test_models_are_listed(model, client):
    [listed] = client.get("/api/v1/models/").json()["results"]
    assert (listed["id"], listed["is_default"], listed["proteins"]) == ("small:1", True, model.proteins)


def test_a_bug_is_a_problem_document_too(job, client, detail, monkeypatch):
    monkeypatch.setattr("ratvec_site.jobs.results.table", lambda job: 1 / 0)
    assert "log" in detail(client.get(f"{job}predictions/"), 500)

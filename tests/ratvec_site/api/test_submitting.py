import gzip
import io
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from classifier.core.options import OPTIONS, Options
from classifier.reading import limits
from ratvec_site.accounts.models import Quota
from ratvec_site.jobs.models import Job

JOBS = "/api/v1/jobs/"
REFUSED = [
    Path(__file__).parents[2] / "inputs" / "refused" / name
    for name in ("cut-short.faa.gz", "empty.fasta", "reads.fastq", "textedit.rtf")
]
KEY = {"Idempotency-Key": "run-1"}


def test_an_upload_is_queued_under_its_file_name(post, client):
    response = post()
    assert response.status_code == 202
    job = client.get(response["Location"]).json()
    wanted = {
        "status": "queued",
        "total": 2,
        "done": 0,
        "model": "small:1",
        "error": None,
        "name": "genome.faa",
    }
    assert wanted.items() <= job.items()


@pytest.mark.parametrize("encoding", [{}, {"content_type": "application/json"}])
def test_text_and_options_reach_the_classifier(model, client, proteins, work, expected, encoding):
    fields = {"sequences": proteins(3).decode(), "neighbours": 2, "sensitive": True, "model": "small"}
    job = client.post(JOBS, fields, **encoding)["Location"]
    work()
    wanted = expected(proteins(3), "jsonl", neighbours=2, sensitive=True)
    assert client.get(f"{job}results.jsonl").getvalue() == wanted


def test_every_option_is_a_field_and_is_shown(post):
    chosen = {
        name: option.choices[0] if option.choices else option.bounds[1] if option.bounds else True
        for name, option in OPTIONS.items()
    }
    assert post(**chosen).json().items() >= chosen.items()
    assert Job.objects.get().options == Options(**chosen)


def test_the_field_file_may_be_repeated(post, proteins):
    job = post(file=[SimpleUploadedFile(name, proteins(1)) for name in ("a.faa", "b.faa")]).json()
    assert [sample["name"] for sample in job["samples"]] == ["a", "b"]


@pytest.mark.parametrize("path", REFUSED, ids=lambda path: path.name)
def test_a_refused_file_is_told_why(post, detail, path):
    assert len(detail(post(path.read_bytes()), 422)) > 20
    assert not Job.with_hidden.exists()


def test_a_file_refused_at_its_very_end_leaves_nothing(post, detail, proteins, data_folder):
    assert "cut short" in detail(post(gzip.compress(proteins(9000), 1)[:-20]), 422)
    assert not Job.with_hidden.exists() and not list(data_folder.glob("jobs/*"))


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"neighbours": 0}, 400, "neighbours"),
        ({"sensitive": "very"}, 400, "sensitive"),
        ({"name": "a\0b"}, 400, "name"),
        ({"file": "proteins.fasta"}, 400, "file: The submitted data was not a file"),
        ({"model": "other"}, 422, "small:1"),
        ({"sequences": "MKV"}, 422, "once"),
    ],
)
def test_a_wrong_field_is_named(post, detail, fields, status, cause):
    assert cause in detail(post(**fields), status)


def test_common_slips_with_curl_are_explained(model, client, detail):
    assert "`file`" in detail(client.post(JOBS), 422)
    assert "curl -F" in detail(client.post(JOBS, ">a\nMKV", content_type="text/plain"), 415)
    assert "slash" in detail(client.post("/api/v1/jobs"), 404)
    assert "PUT" in detail(client.put(JOBS), 405)
    assert "Content-Length" in detail(client.post(JOBS, headers={"Transfer-Encoding": "chunked"}), 411)


def test_too_large_a_request_is_refused_unread(model, client, detail):
    assert "limit" in detail(client.post(JOBS, CONTENT_LENGTH=str(10**10)), 413)


@pytest.mark.parametrize("encoding", [{}, {"content_type": "application/json"}])
def test_too_long_a_paste_is_pointed_to_files(model, client, detail, settings, encoding):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    assert "as a file" in detail(client.post(JOBS, {"sequences": "M" * 2000}, **encoding), 413)


def test_a_nearly_full_disk_refuses_uploads(post, detail, monkeypatch):
    monkeypatch.setattr("ratvec_site.storage.folder.RESERVE", 10**18)
    assert "disk is full" in detail(post(), 507)


def test_a_repeated_key_gives_the_same_job(post, client_of, alice):
    for caller in ({}, {"client": client_of(alice)}):
        assert post(headers=KEY, **caller).json()["id"] == post(headers=KEY, **caller).json()["id"]
    assert Job.objects.count() == 2


def test_a_key_never_leads_to_another_callers_job(post, client_of, alice, bob, proteins):
    post(client=client_of(alice), headers=KEY)
    post(client=client_of(bob), headers=KEY)
    post(headers=KEY)
    post(proteins(3), headers=KEY)
    assert Job.objects.count() == 4


def test_a_key_reused_for_other_proteins_is_refused(post, detail, client_of, alice, proteins):
    post(client=client_of(alice), headers=KEY)
    assert "already used" in detail(post(proteins(3), client=client_of(alice), headers=KEY), 422)


def test_a_key_is_free_again_once_its_job_is_deleted(post, client):
    first = post(headers=KEY)["Location"]
    client.delete(first)
    assert post(headers=KEY)["Location"] != first


def test_too_many_jobs_at_once_must_wait(post, detail, client_of, alice, bob, work):
    Quota.objects.create(user=alice, active_jobs=1)
    post(client=client_of(alice), headers=KEY)
    refused = post(client=client_of(alice))
    assert "quota" in detail(refused, 429) and int(refused["Retry-After"]) > 0
    assert post(client=client_of(alice), headers=KEY).status_code == 202
    assert post(client=client_of(bob)).status_code == 202
    work()
    assert post(client=client_of(alice)).status_code == 202


def test_stored_proteins_count_until_their_job_is_deleted(post, detail, client, settings):
    settings.MAX_STORED_PROTEINS = 3
    first = post()["Location"]
    assert "Delete some" in detail(post(), 403)
    client.delete(first)
    assert post().status_code == 202


@pytest.mark.parametrize("address", ["/", "/api/v1/jobs/"])
def test_a_request_takes_as_many_files_as_a_job_and_more_are_refused(model, client, settings, address):
    assert settings.DATA_UPLOAD_MAX_NUMBER_FILES == limits.MAX_SAMPLES
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 2
    answer = client.post(address, {"file": [io.BytesIO(b">p\nMKVLAAGIEELK\n") for _ in range(3)]})
    assert answer.status_code == 413 and "up to 2 files" in answer.text

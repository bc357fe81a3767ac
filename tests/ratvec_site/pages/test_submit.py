import io
from pathlib import Path

import pytest

from classifier.core.options import Options
from ratvec_site.catalogue import versions
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs.models import Job

INPUTS = Path(__file__).parents[2] / "inputs"
CLEAN = (INPUTS / "clean.fasta").read_text()

pytestmark = pytest.mark.usefixtures("model")


def test_a_paste_becomes_a_job_with_its_options(client):
    response = client.post("/", {"sequences": CLEAN, "name": "Mine", "neighbours": 3, "sensitive": "on"})
    job = Job.objects.get()
    assert response["Location"] == job.get_absolute_url()
    assert (job.name, job.options.neighbours, job.options.sensitive, job.total) == ("Mine", 3, True, 5)


def test_a_refusal_names_the_cause_and_keeps_what_was_typed(client):
    typed = "@read </textarea>\nACGTTGCA\n+\nIIIIIIII\n"
    response = client.post("/", {"sequences": typed, "name": "My genes"})
    assert response.status_code == 400
    assert "FASTQ" in response.text
    assert "@read &lt;/textarea&gt;\nACGTTGCA" in response.text
    assert 'value="My genes"' in response.text


@pytest.mark.parametrize("path", sorted((INPUTS / "refused").iterdir()), ids=lambda path: path.name)
def test_the_upload_script_gets_each_refusal_as_a_problem(client, path):
    with path.open("rb") as file:
        response = client.post("/", {"file": file}, headers={"Accept": "application/json"})
    assert response.status_code == 400
    assert "file" in response.json()["detail"]
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "Choose a file, or paste"),
        ({"sequences": CLEAN, "file": io.BytesIO(CLEAN.encode())}, "both a file and pasted text"),
        ({"sequences": CLEAN, "neighbours": 0}, "Neighbours: Ensure"),
        ({"sequences": CLEAN, "model": "gone:1"}, "Choose one of: small:1"),
    ],
)
def test_a_wrong_form_is_explained(client, fields, cause):
    assert cause in client.post("/", fields).text


def test_the_example_can_be_submitted(client):
    example = client.get("/?example=1").context["form"]["sequences"].value()
    assert client.post("/", {"sequences": example}).status_code == 302


def test_a_link_chooses_the_model_and_retired_ones_are_not_offered(client, small_model_path):
    versions.register(small_model_path, "other")
    versions.retire(versions.register(small_model_path, "old"))
    page = client.get("/?model=other").text
    assert '<option value="other:1" selected>' in page
    assert "old:1" not in page


def test_every_page_that_uses_a_limited_model_says_so_and_offers_the_full_one(
    client, model, submit, finished_job
):
    ModelVersion.objects.update(source={"caveat": "It covers little."})
    job = finished_job.get_absolute_url()
    for url in ("/", submit().get_absolute_url(), job, f"{job}proteins/1/", model.get_absolute_url()):
        page = client.get(url).text
        assert "It covers little." in page
        assert 'href="/models/#complete"' in page
    assert 'id="complete"' in client.get("/models/").text


def test_further_options_reach_the_job_and_its_page(client):
    chosen = {"min_identity": "87.5", "input_type": "proteins", "translation_table": "4", "min_coverage": ""}
    page = client.post("/", {"sequences": CLEAN} | chosen, follow=True)
    assert Job.objects.get().options == Options(min_identity=87.5, input_type="proteins", translation_table=4)
    assert "min identity 87.5" in page.text


@pytest.mark.parametrize("paths", ['["a\\u0000\\t\\ud800/x.faa", "../b/x.faa"]', "[1, null]", '["one"]', "7"])
def test_any_paths_beside_the_files_give_two_samples(client, work, paths):
    files = [io.BytesIO(CLEAN.encode()) for _ in range(2)]
    client.post("/", {"file": files, "paths": paths})
    work()
    assert client.get(f"{Job.objects.get().get_absolute_url()}comparison/").context["sample_count"] == 2

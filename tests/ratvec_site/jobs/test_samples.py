import gzip
import io
import zipfile

import pytest

from classifier.errors import InputError
from classifier.output.formats import FORMATS
from ratvec_site import cli
from ratvec_site.jobs import operations, queue, reading, results
from ratvec_site.jobs.models import Job, Sample
from worker import tasks

pytestmark = pytest.mark.usefixtures("workers_read")


def downloaded(job, format="tsv"):
    job.refresh_from_db()
    return b"".join(results.download(job, format))


@pytest.fixture
def files(proteins, contig):
    return {
        "a.faa": proteins(4),
        "empty.faa": b"",
        "b.fna.gz": gzip.compress(contig(6)),
        "cut.faa.gz": gzip.compress(proteins(2000))[:-20],  # Refused only at its end.
        "c.faa": proteins(3),
    }


@pytest.fixture
def command(small_model_path, tmp_path):
    """Call it for what `ratvec classify` writes of these files, in each of these formats."""

    def command(files, formats=("tsv",)):
        for name, data in files.items():
            (tmp_path / name).write_bytes(data)
        outputs = {format: tmp_path / f"out.{FORMATS[format].extension}" for format in formats}
        arguments = [*(tmp_path / name for name in files), "-m", small_model_path]
        arguments += [part for path in outputs.values() for part in ("-o", path)]
        assert not cli.main(["classify", *map(str, arguments)])
        return {format: path.read_bytes() for format, path in outputs.items()}

    return command


def test_several_files_give_the_commands_bytes_in_every_format(submit, work, files, command, tiny_chunks):
    job = submit(files)
    work()
    for format, wanted in command(files, FORMATS).items():
        assert downloaded(job, format) == wanted, format


def test_a_refused_sample_is_named_and_stops_no_other(submit, work, files, client):
    job = submit(files)
    work()
    state = client.get(f"/api/v1/jobs/{job.id}/").json()
    a, empty, b, cut, c = state["samples"]
    assert (state["status"], state["name"]) == ("finished", "a.faa and 4 more")
    assert "empty" in empty["refusal"] and "cut short" in cut["refusal"] and cut["total"] == 0
    assert (b["name"], b["kind"], b["first"]) == ("b", "contigs", 5) and "called" in b["taken"]
    assert (c["first"], state["total"]) == (5 + b["total"], a["total"] + b["total"] + c["total"])
    rows = client.get(f"/api/v1/jobs/{job.id}/predictions/?sample=c").json()["results"]
    assert [(row["record"] - c["first"], row["id"]) for row in rows] == [(0, "p1"), (1, "p2"), (2, "p3")]


def test_samples_may_be_read_in_any_order(submit, work, files):
    in_order = submit(files)
    work()
    job = submit(files)
    for step in reversed(list(iter(queue.claim, None))):
        tasks._run(step)
    work()
    assert downloaded(job) == downloaded(in_order)


def test_a_job_chosen_just_before_its_last_sample_was_read_still_ends(submit, proteins):
    job = submit({"a.faa": proteins(1), "b.faa": proteins(1)})
    tasks.run_next(), tasks.run_next()
    chunk = queue.claim()
    chunk.job = job  # As it was then.
    tasks._run(chunk)
    assert Job.objects.get().status == "finished"


def test_small_files_of_proteins_need_no_step_and_give_the_same(submit, work, files, monkeypatch):
    by_workers = submit(files)
    monkeypatch.setattr("ratvec_site.jobs.submission.READING_SECONDS", 60)
    job = submit(files)
    assert [sample.name for sample in job.samples.filter(state="waiting")] == ["b", "cut"]  # Too large.
    work()
    assert downloaded(job) == downloaded(by_workers)


def test_an_archive_is_its_files(submit, work, files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            archive.writestr(f"genomes/{name}", files[name])
    jobs = submit({"genomes.zip": packed.getvalue()}), submit(dict(sorted(files.items())))
    work()
    assert downloaded(jobs[0]) == downloaded(jobs[1])


def test_genes_are_called_by_a_worker_which_reports_progress(submit, contig, work, monkeypatch):
    job, stages = submit({"genome.fna": contig(6)}), []
    assert (job.total, job.stage, job.samples.get().state) == (0, "Reading the input", "waiting")
    monkeypatch.setattr("worker.watchdog.reset", lambda: stages.append(job.stage))
    work()
    job.refresh_from_db()
    assert "Calling genes" in stages and job.assigned >= 4 and (job.stage, job.share) == ("", 1)


def test_a_small_job_does_not_wait_for_the_calling_of_genes(submit, contig, proteins):
    submit({"genome.fna": contig(6)})
    step, small = queue.claim(), submit(proteins(1))
    tasks._run(step)
    small.refresh_from_db()
    assert small.status == "finished"


def test_cancelling_stops_the_calling_of_genes_and_a_retry_resumes(submit, contig, work):
    job = submit({"genome.fna": contig(6)})
    step = queue.claim()
    operations.cancel(job)
    tasks._run(step)
    assert Sample.objects.values_list("state", "step").get() == ("waiting", "")
    operations.retry(job)
    work()
    assert b"genome\tcontig" in downloaded(job)


def test_a_job_with_no_usable_sample_says_why_of_each(submit, work, files):
    with pytest.raises(InputError, match="None of the 2 files"):
        submit({"a.faa": b"", "b.faa": b""})
    job = submit({name: files[name] for name in ("empty.faa", "cut.faa.gz")})
    work()
    job.refresh_from_db()
    assert job.status == "failed" and job.error.startswith("None of the 2") and "cut short" in job.error


@pytest.mark.parametrize("files", [{"a.faa": b""}, {"a.faa": b"", "b.fna": b">b\n" + b"TTAA" * 999}])
def test_an_empty_input_may_be_allowed(submit, work, files, expected, client):
    job = submit(files, allow_empty=True, input_type="contigs")
    work()
    assert downloaded(job) == expected(b">p\nMKV").splitlines(keepends=True)[0]
    for path in ("predictions/", "families/", *(f"results.{format}" for format in FORMATS)):
        answer = client.get(f"/api/v1/jobs/{job.id}/{path}")
        assert answer.status_code == 200 and answer.getvalue() is not None, path


def test_small_samples_share_a_chunk_which_can_be_split(submit, proteins):
    job = submit({"a.faa": proteins(2), "b.faa": proteins(3)})
    tasks.run_next(), tasks.run_next()
    job.chunks.get()._split()
    found = [
        (one.number, one.sample, one.id) for chunk in job.chunks.all() for one in reading.read_chunk(chunk)
    ]
    assert found[1:] == [(2, "a", "p2"), (3, "b", "p1"), (4, "b", "p2"), (5, "b", "p3")]


def test_pasted_text_is_named_for_its_first_record(submit, proteins):
    assert [submit(text).name for text in (proteins(1), proteins(3))] == ["p1", "p1 and 2 more"]
    assert submit(b"MKVLAAGIEELKDWYHH").name == "MKVLAAGIEELK…" == Job.objects.first().name


def test_the_api_compares_samples(submit, work, small_reference, client, monkeypatch):
    one, other = (
        next(f">p\n{p.sequence}\n".encode() for p in small_reference.proteins if list(p.families) == [family])
        for family in ("PF00085", "PF00121")
    )
    job = submit({f"{name}.faa": one * 2 + other * (name < "d") for name in "abcdef"})
    work()
    path = f"/api/v1/jobs/{job.id}/comparison/"
    whole = client.get(path).json()
    assert whole["samples"] == list("abcdef")
    assert [(row["family"], row["spread"], row["proteins"]) for row in whole["results"]] == [
        ("PF00085", "core", [2] * 6),
        ("PF00121", "shared", [1, 1, 1, 0, 0, 0]),
    ]
    [differing] = client.get(path, {"groups": "aaabbb"}).json()["results"]
    assert (differing["family"], differing["p"]) == ("PF00121", pytest.approx(0.1))
    assert "6 samples" in client.get(path, {"groups": "ab"}).json()["detail"]
    monkeypatch.setattr("ratvec_site.api.comparison.MAX_COMPARED", 5)
    assert "download the matrix" in client.get(path).json()["detail"]

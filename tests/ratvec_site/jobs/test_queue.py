import shutil
import time
import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from ratvec_site.jobs import operations, queue, results
from ratvec_site.jobs.models import Chunk, Job, Lane, Worker
from ratvec_site.ops import sweep
from ratvec_site.refusals import WrongState
from worker import tasks

pytestmark = pytest.mark.usefixtures("tiny_chunks")


def downloaded(job):
    job.refresh_from_db()
    return b"".join(results.download(job, "tsv"))


def expire_leases():
    Chunk.objects.update(beat_at=timezone.now() - timedelta(minutes=1))
    sweep.recover_expired()


def test_a_new_small_job_goes_before_the_rest_of_a_large_one(submit, proteins):
    large = submit(proteins(5))
    queue.claim()
    small = submit(proteins(1))
    assert [queue.claim().job for _ in range(2)] == [small, large]


def test_owners_take_turns_however_many_jobs_they_have(submit, proteins, alice, bob):
    for _ in range(4):
        submit(proteins(1), alice)
    submit(proteins(4), bob)
    turns = []
    for _ in range(8):
        turns.append(queue.claim().job.owner)
        time.sleep(0.002)  # SQLite's clock counts milliseconds.
    assert turns == [alice, bob] * 4


def test_only_one_of_two_rivals_gets_the_lease(submit, proteins):
    submit(proteins(1))
    rivals = Chunk.objects.get(), Chunk.objects.get()
    assert [chunk.claim() for chunk in rivals] == [True, False]


def test_a_result_stored_after_its_lease_is_lost_does_not_count(
    submit, proteins, expected, work, data_folder
):
    job = submit(proteins(2))
    late = queue.claim()
    expire_leases()
    work()
    files = set(data_folder.rglob("*"))
    tasks._classify(late)
    assert downloaded(job) == expected(proteins(2))
    assert job.done == 2
    assert set(data_folder.rglob("*")) == files


def test_storing_twice_changes_nothing(submit, proteins, expected, work):
    job = submit(proteins(2))
    chunk = queue.claim()
    tasks._classify(chunk)
    tasks._classify(chunk)
    work()
    assert downloaded(job) == expected(proteins(2))
    assert job.done == 2


def test_restarts_never_convict_a_record(submit, proteins, expected, work):
    job = submit(proteins(1))
    for _ in range(Chunk.MAX_FAILURES):
        queue.claim()
        expire_leases()
    job.refresh_from_db()
    assert (job.status, job.skipped) == ("failed", 0)
    assert "interrupted" in job.error
    operations.retry(job)
    work()
    assert downloaded(job) == expected(proteins(1))


def test_a_broken_worker_fails_the_job_and_a_retry_skips_nothing(
    submit, proteins, expected, work, monkeypatch
):
    real = tasks.classify_batch

    def crash(model, records, options):
        assert records[0].skipped
        return real(model, records, options)

    monkeypatch.setattr(tasks, "classify_batch", crash)
    job = submit(proteins(20))
    work()
    job.refresh_from_db()
    assert job.status == "failed" and "crash" in job.error
    monkeypatch.setattr(tasks, "classify_batch", real)
    operations.retry(job)
    work()
    assert downloaded(job) == expected(proteins(20))
    assert (job.done, job.skipped) == (20, 0)


@pytest.mark.parametrize("where", ["ratvec_site.jobs.models.Job.open_model", "ratvec_site.storage.write"])
def test_a_failure_outside_classification_never_counts_against_a_record(
    submit, proteins, expected, work, monkeypatch, where
):
    job = submit(proteins(1))
    with monkeypatch.context() as patch:
        patch.setattr(where, lambda *arguments: 1 / 0)
        for _ in range(2 * Chunk.MAX_CRASHES):
            tasks.run_next()
    for _ in range(2 * Chunk.MAX_CRASHES):  # Nor does a process that dies there.
        queue.claim()
        Chunk.objects.get().lose(crashed=True)
    work()
    assert downloaded(job) == expected(proteins(1))


def test_a_clock_set_back_strands_no_job_and_keeps_no_worker_alive(submit, proteins, alice, bob, settings):
    job, other = submit(proteins(3), alice), submit(proteins(9), bob)
    queue.claim()
    then = timezone.now() + timedelta(days=1)
    Chunk.objects.update(beat_at=then)
    Lane.objects.filter(jobs=job).update(served_at=then)
    Worker.objects.create(key="dead", processes=1, seen_at=then)
    assert not Worker.objects.live().exists()
    sweep.follow_the_clock()
    settings.LEASE = timedelta(0)
    time.sleep(0.005)
    sweep.recover_expired()
    assert not Chunk.objects.filter(state="running").exists()
    assert {queue.claim().job for _ in range(2)} == {job, other}


def test_a_job_whose_stored_input_is_damaged_still_ends(submit, proteins, work, data_folder):
    job = submit(proteins(1))
    (data_folder / job.samples.get().parts[0][0]).write_text("damaged")
    work()
    job.refresh_from_db()
    assert job.status == "failed"


def test_a_retry_keeps_what_was_done(submit, proteins, expected, work):
    job = submit(proteins(3))
    tasks.run_next()
    operations.cancel(job)
    assert not tasks.run_next()
    operations.retry(job)
    work()
    assert downloaded(job) == expected(proteins(3))
    assert [chunk.attempts for chunk in job.chunks.all()] == [1, 1, 1]


def test_retrying_a_job_that_runs_touches_no_step(submit, django_assert_max_num_queries):
    """On PostgreSQL that could deadlock with a worker that is claiming one."""
    job = submit()
    with django_assert_max_num_queries(9) as made, pytest.raises(WrongState):
        operations.retry(job)
    assert not [query for query in made.captured_queries if "jobs_chunk" in query["sql"]]


def test_a_job_tells_its_place_and_then_its_time_left(submit, proteins):
    first, second = submit(proteins(4)), submit(proteins(1))
    assert (first.queue_place, second.queue_place, first.seconds_left) == (1, 2, None)
    tasks.run_next()
    first.refresh_from_db()
    first.started_at = timezone.now() - timedelta(minutes=10)
    assert (first.queue_place, second.queue_place) == (None, 1)
    assert first.seconds_left == pytest.approx(1800, rel=0.01)


def test_an_expired_job_goes_with_its_files(finished_job, submit, data_folder):
    waiting = submit()
    assert finished_job.expires_at - finished_job.ended_at == timedelta(days=30)
    sweep.remove_old_jobs()
    assert Job.objects.count() == 2
    Job.objects.filter(pk=finished_job.pk).update(expires_at=timezone.now())
    sweep.remove_old_jobs()
    assert list(Job.with_hidden.all()) == [waiting]
    assert list(data_folder.glob("jobs/*")) == [data_folder / waiting.prefix]


def test_an_upload_cut_off_by_a_crash_is_cleared_away(submit, data_folder):
    submit()
    Job.objects.update(status="receiving", created_at=timezone.now() - timedelta(days=2))
    assert not tasks.run_next()
    sweep.remove_old_jobs()
    assert not Job.with_hidden.exists() and not list(data_folder.glob("jobs/*"))


def test_deleting_a_user_deletes_their_jobs(submit, alice, client, data_folder):
    job = submit(user=alice)
    alice.delete()
    assert client.get(f"/api/v1/jobs/{job.id}/").status_code == 404
    sweep.remove_old_jobs()
    assert not list(data_folder.glob("jobs/*"))


def test_only_unfinished_jobs_move_to_a_rebuilt_model(
    finished_job, submit, proteins, expected, work, model, data_folder
):
    before, old_key = downloaded(finished_job), model.key
    job = submit(proteins(3))
    tasks.run_next()
    late = queue.claim()
    old_folder, model.key = model.folder(), uuid.uuid4()
    shutil.copytree(old_folder, data_folder / model.prefix)
    model.save()
    tasks.run_next()
    tasks._classify(late)
    work()
    assert downloaded(job) == expected(proteins(3)) and downloaded(finished_job) == before
    assert (job.model_key, finished_job.model_key) == (model.key, old_key)
    assert [chunk.attempts for chunk in job.chunks.all()] == [2, 2, 1]

import pytest

from ratvec_site import storage
from ratvec_site.accounts.callers import Caller
from ratvec_site.accounts.models import Quota
from ratvec_site.jobs import operations, quotas
from ratvec_site.jobs.models import Job
from ratvec_site.ops import sweep
from ratvec_site.refusals import Forbidden, TooMany


def test_a_job_counts_the_bytes_that_it_stores(submit, work, proteins, contig, alice):
    job = submit({"a.faa": proteins(3), "b.fna": contig(3)}, alice)
    work()
    stored = storage.files.folder_size(job.prefix)
    assert quotas.usage(Caller(alice))[-1].used == stored > 0
    Job.objects.update(bytes=0)  # As the first release left it.
    assert sweep.measure_old_jobs() and not sweep.measure_old_jobs()
    assert Job.objects.get().bytes == stored


def test_long_headers_count_though_they_are_few_proteins(submit, settings, data_folder):
    settings.MAX_STORED_BYTES = 3000
    wordy = b">p " + b"word " * 390 + b"\nMKVLAAGIEELK\n"
    first = submit(wordy)
    with pytest.raises(Forbidden, match=r"from your address hold 2\.\d.KB.*whose links you have.*an account"):
        submit(wordy)
    assert list(data_folder.glob("jobs/*")) == [data_folder / first.prefix]


def test_a_job_that_outgrows_the_quota_fails_until_there_is_room(submit, work, proteins, alice, workers_read):
    Quota.objects.create(user=alice, stored_proteins=5)
    earlier, job = submit(proteins(2), alice), submit({"a.faa": proteins(2), "b.faa": proteins(2)}, alice)
    work()
    job.refresh_from_db()
    assert job.status == "failed" and "Your other jobs hold 2 proteins" in job.error
    operations.delete(earlier)
    operations.retry(job)
    work()
    assert Job.objects.values_list("status", "total").get() == ("finished", 4)


def test_a_retry_is_held_to_the_quotas_unless_an_administrator_asks(submit, settings):
    settings.MAX_ACTIVE_JOBS = 1
    operations.cancel(job := submit())
    other = submit()
    with pytest.raises(TooMany):
        operations.retry(job)
    operations.cancel(other)
    settings.MAX_STORED_BYTES = job.bytes + 1
    with pytest.raises(Forbidden):
        operations.retry(job)
    assert not Job.objects.filter(status="queued").exists()
    operations.retry(job, within_quota=False)
    assert job.status == "queued"


@pytest.mark.parametrize("quota", [{"stored_proteins": 2}, {"stored_bytes": 0}, {"active_jobs": 0}])
def test_nobody_is_told_to_wait_or_delete_where_that_cannot_help(submit, alice, quota):
    Quota.objects.create(user=alice, **quota)
    with pytest.raises(Forbidden, match="sk the administrator") as refusal:
        submit(user=alice)
    assert "Delete" not in str(refusal.value) and "Wait" not in str(refusal.value)

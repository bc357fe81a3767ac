import os
import shutil
import sys
from pathlib import Path

import pytest

from classifier.errors import InputError
from ratvec_site.ops import dumps
from ratvec_site.ops.backup import back_up
from tests.services import SETUPS, until

FAILING_HALF_WAY = "import os; left = iter(range(5)); os.fsync = lambda _: next(left, 9) < 9 or os._exit(9)"


@pytest.mark.parametrize("setup", SETUPS)
def test_a_backup_of_a_running_service_restores_it(
    new_service, setup, new_service_with_model, proteins, expected, tmp_path
):
    with new_service_with_model(setup) as old:
        old.serve("--no-worker").start()
        finished = old.submit(proteins(5))
        old.python("from worker import tasks; tasks.run_next()")
        queued = old.submit(proteins(7))
        (old.data / "files/jobs/9-later").mkdir()  # As if submitted while the backup ran.
        (old.data / "files/jobs/9-later/1.json").touch()
        old.run("backup", backup := tmp_path / "backup")
        assert "not empty" in old.run("restore", backup, check=False).stderr
    with new_service(setup) as new:
        (stored := next(backup.rglob("*.results"))).rename(aside := tmp_path / "aside")
        assert "damaged" in new.run("restore", backup, check=False).stderr
        aside.rename(stored)
        if setup == "embedded":
            for path in (stored, backup / "database", backup / "backup.json"):
                sound = path.read_bytes()
                path.write_bytes(sound[:-3] + bytes([sound[-3] ^ 1]) + sound[-2:])
                assert f"{path.name} has changed" in new.run("restore", backup, check=False).stderr
                path.write_bytes(sound)
        new.environment |= {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
        (hook := tmp_path / "sitecustomize.py").write_text(FAILING_HALF_WAY)
        assert new.run("restore", backup, check=False).returncode == 9 and list(new.data.glob("files/*"))
        hook.unlink()
        assert "has not finished" in new.run("worker", check=False).stderr
        new.run("restore", backup)
        assert len(list(new.data.glob("files/jobs/*"))) == 2
        new.serve("--processes", 1).start()
        assert [new.results(finished), new.results(queued)] == [expected(proteins(5)), expected(proteins(7))]


def test_a_backup_fails_unless_it_has_the_files_that_the_database_names(
    finished_job, data_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(dumps, "dump", Path.touch)  # SQLite makes none inside the test's transaction.
    (data_folder / finished_job.table_file).unlink()
    with pytest.raises(OSError, match=f"incomplete.* job {finished_job.number}"):
        back_up(tmp_path / "partial")
    assert (tmp_path / "partial" / "backup.json").exists()
    shutil.rmtree(data_folder)
    with pytest.raises(InputError, match="RATVEC_DATA_DIR"):
        back_up(tmp_path / "empty")
    assert not (tmp_path / "empty").exists()


def test_a_worker_elsewhere_needs_only_database_broker_and_bucket(
    new_service, s3, small_model_path, proteins, contig, expected, tmp_path
):
    def stored():
        return s3.client().list_objects_v2(Bucket="ratvec", Prefix="jobs/").get("Contents")

    fasta = proteins(3000)
    with new_service("postgres", **s3.new_bucket("ratvec")).add_model(small_model_path) as service:
        servers = [service.serve("--no-worker"), service.worker(RATVEC_DATA_DIR=str(tmp_path / "elsewhere"))]
        for server in [server.launch() for server in servers]:
            server.wait()
        job = service.submit(fasta)
        assert service.results(job) == expected(fasta)
        assert service.http.get(f"{job}predictions/?search=p2999").json()["count"] == 1
        other = service.submit({"a.faa": proteins(2), "b.fna": contig(5)})
        assert b"\tb\tcontig\t" in service.results(other)
        service.http.delete(other)
        assert stored() and not list(service.data.glob("files/*"))
        service.run("backup", tmp_path / "backup")
        assert list(tmp_path.glob("backup/files/jobs/*/all-*.table"))
        service.http.delete(job)
        until(lambda: not stored())

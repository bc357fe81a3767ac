import pytest

from tests.services import SETUPS, until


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
        new.run("restore", backup)
        assert len(list(new.data.glob("files/jobs/*"))) == 2
        new.serve("--processes", 1).start()
        assert [new.results(finished), new.results(queued)] == [expected(proteins(5)), expected(proteins(7))]


def test_a_worker_elsewhere_needs_only_database_broker_and_bucket(
    new_service, s3, small_model_path, proteins, expected, tmp_path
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
        assert stored() and not list(service.data.glob("files/*"))
        service.run("backup", tmp_path / "backup")
        assert list(tmp_path.glob("backup/files/jobs/*/all-1.table"))
        service.http.delete(job)
        until(lambda: not stored())

import functools
import io
import itertools
import shutil
from pathlib import Path

import pytest
from django.core.files.base import ContentFile

from classifier.core.options import Options
from classifier.methods.classifying import classify
from classifier.output.formats import FORMATS
from classifier.reading.fasta import read_fasta
from tests import services

INPUTS = Path(__file__).parents[1] / "inputs"


# In this process


@pytest.fixture
def data_folder(settings, tmp_path, monkeypatch):
    """Storage of its own for each test, which need not outlast a power cut."""
    monkeypatch.setattr("os.fsync", lambda file: None)
    settings.MEDIA_ROOT = tmp_path / "files"
    settings.MEDIA_ROOT.mkdir()
    return settings.MEDIA_ROOT


@pytest.fixture
def model(db, data_folder, small_model_path):
    """The small model, as the service's default."""
    from ratvec_site.catalogue import versions

    return versions.register(small_model_path, "small", default=True)


@pytest.fixture
def alice(django_user_model):
    return django_user_model.objects.create_user("alice", password="alice's password")


@pytest.fixture
def bob(django_user_model):
    return django_user_model.objects.create_user("bob", password="bob's password")


@pytest.fixture
def work():
    """Call it to do all waiting steps of all jobs."""
    from worker import tasks

    def work():
        while tasks.run_next():
            pass

    return work


@pytest.fixture
def submit(model):
    """Call it to queue a job, by default an anonymous one of clean.fasta. A dict gives files by name."""
    from ratvec_site.accounts.callers import Caller
    from ratvec_site.jobs import submission

    def submit(fasta=None, user=None, **options):
        fasta = (INPUTS / "clean.fasta").read_bytes() if fasta is None else fasta
        named = fasta if isinstance(fasta, dict) else {"": fasta}
        return submission.submit(
            Caller(user), [ContentFile(data, name) for name, data in named.items()], **options
        )

    return submit


@pytest.fixture
def finished_job(submit, work):
    job = submit()
    work()
    job.refresh_from_db()
    return job


@pytest.fixture
def tiny_chunks(monkeypatch):
    """A chunk for each record."""
    monkeypatch.setattr("ratvec_site.jobs.reading.CHUNK_RESIDUES", 1)


@pytest.fixture
def workers_read(monkeypatch):
    """Even the smallest of several samples is a step."""
    monkeypatch.setattr("ratvec_site.jobs.submission.READING_SECONDS", 0)


@pytest.fixture(scope="session")
def proteins(small_reference):
    """Call it for FASTA of so many proteins, named p1, p2 and so on."""

    def proteins(count):
        pairs = zip(range(1, count + 1), itertools.cycle(small_reference.proteins))
        return "".join(f">p{number} test\n{one.sequence[number % 7 :]}\n" for number, one in pairs).encode()

    return proteins


@pytest.fixture(scope="session")
def contig(small_reference):
    """Call it for FASTA of a contig with about so many genes."""
    sequences = [protein.sequence for protein in small_reference.proteins]
    return lambda count, name="contig": services.contig(sequences[::7][:count], name)


@pytest.fixture(scope="session")
def expected(small_model):
    """Call it for what `ratvec classify` writes of one sample."""

    def expected(fasta, format="tsv", sample="", **options):
        return b"".join(
            FORMATS[format].write(
                classify(small_model, read_fasta(io.BytesIO(fasta), sample), Options(**options))
            )
        )

    return expected


# Real servers


@pytest.fixture(scope="session")
def installed():
    """Call it to make something that needs a program, or else skip the test."""

    def installed(make, *arguments):
        try:
            return make(*arguments)
        except services.MissingProgram as error:
            pytest.skip(str(error))

    return installed


@pytest.fixture(scope="session")
def postgres(installed):
    server = installed(services.Postgres, "--fsync=off").start()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def redis(installed, tmp_path_factory):
    server = installed(services.Redis, tmp_path_factory.mktemp("redis")).start()
    yield server
    server.kill()


@pytest.fixture(scope="session")
def s3(installed, tmp_path_factory):
    server = installed(services.S3, tmp_path_factory.mktemp("s3")).start()
    yield server
    server.kill()


@pytest.fixture
def smtp():
    with services.Smtp() as server:
        yield server


@pytest.fixture(scope="session")
def new_service(request, tmp_path_factory):
    """Call it for an empty installation on one of the set-ups, to use in a `with`."""

    def new_service(setup="embedded", **variables):
        if setup == "postgres":
            variables["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
            variables["CELERY_BROKER_URL"] = request.getfixturevalue("redis").url
        return services.Service(tmp_path_factory.mktemp(setup), **variables)

    return new_service


@pytest.fixture(scope="session")
def new_service_with_model(request, new_service, small_model_path):
    """The same with the small model installed, by copying one installation, which is quicker."""
    original = functools.cache(lambda setup: new_service(setup).add_model(small_model_path))

    def new_service_with_model(setup="embedded", **variables):
        service = new_service(setup, **variables)
        shutil.copytree(original(setup).data, service.data)
        if url := original(setup).environment.get("DATABASE_URL"):
            service.environment["DATABASE_URL"] = request.getfixturevalue("postgres").new_database(url)
        return service

    return new_service_with_model

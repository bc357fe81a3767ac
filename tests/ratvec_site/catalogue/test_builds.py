import re
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ratvec_site.catalogue import builds, versions
from ratvec_site.catalogue.models import Build, ModelVersion
from tests.conftest import LIBRARY
from worker.builds import run_next

pytestmark = pytest.mark.usefixtures("transactional_db", "data_folder")


@pytest.fixture
def lab(small_reference):
    """Two families of five."""
    of = {
        family: [p for p in small_reference.proteins if p.families == (family,)]
        for family in ("PF00085", "PF00186")
    }
    return [protein for members in of.values() for protein in members[:5]]


@pytest.fixture
def queued(lab):
    fasta = "".join(f">{p.id} {p.families[0]}\n{p.sequence}\n" for p in lab)
    builds.submit(
        build := Build(name="lab"), [("reference", SimpleUploadedFile("lab.fasta", fasta.encode()))]
    )
    return build


def stored_files(data_folder):
    return {path.relative_to(data_folder).parts[0] for path in data_folder.rglob("*") if path.is_file()}


def upload(**texts):
    return {field: SimpleUploadedFile(f"my {field}.txt", text.encode()) for field, text in texts.items()}


def preview(client, address="/admin/catalogue/build/add/", fields=(), **texts):
    """The address of the build's page, once a worker has read its files."""
    page = client.post(address, {"name": "lab", "method": "default", **dict(fields), **upload(**texts)})
    assert run_next("previews")
    return page["Location"]


def answer(client, page, **choices):
    client.post(page.replace("change", "answer"), choices)
    assert run_next()
    return client.get(page).text


def test_a_labs_fasta_and_spreadsheet_become_a_model_with_a_report(admin_client, lab, data_folder):
    fasta = "".join(f">{p.id} an enzyme\n{p.sequence}\n" for p in lab) + f">twin\n{lab[0].sequence}\n"
    labels = "Our enzymes\nID;Family\n" + "".join(f"{p.id};{p.families[0]}\n" for p in lab) + "twin;PF00186\n"
    address = preview(admin_client, references=fasta, labels=labels, families="family,name\nPF00085,Trx\n")
    assert re.search(r"(?s)<strong>10</strong> proteins.*<td>Trx</td>", admin_client.get(address).text)
    assert not run_next()
    page = answer(admin_client, address, build="")
    assert "Added lab:1 (10 proteins, 2 families)" in page
    assert "Duplicate" in page
    assert "Conflicting" in page
    assert "Trx" in {family.name for family in versions.choose("lab").open().families}
    assert stored_files(data_folder) == {"models"}


def test_a_failed_build_says_why_and_its_form_comes_back_with_its_files(admin_client, lab, data_folder):
    fasta, fields = "".join(f">{p.id}\n{p.sequence}\n" for p in lab), {"source": "Our freezer"}
    page = preview(admin_client, fields=fields, references=fasta, labels="\n")
    assert "my labels.txt: The file is empty" in admin_client.get(page).text
    assert Build.objects.get().state == "failed"
    form = admin_client.get(edit := page.replace("change", "edit")).context["form"]
    filled = {field.name: field.value() for field in form if field.value()}
    assert (filled["name"], filled["source"], len(filled["keep"])) == ("lab", "Our freezer", 2)
    labels = "id,family\n" + "".join(f"{p.id},{p.families[0]}\n" for p in lab)
    assert preview(admin_client, edit, filled, labels=labels) == page
    assert len(list(data_folder.glob("builds/*/*"))) == 2
    assert "Added lab:1 (10 proteins, 2 families)" in answer(admin_client, page, build="")


def test_proteins_are_added_to_a_model_as_its_next_version(admin_client, queued, lab, small_reference):
    run_next()
    base = versions.find("lab")
    more = [p for p in small_reference.proteins if p.families == ("PF00121",)][:3]
    fasta = "".join(f">{p.id} PF00121\n{p.sequence}\n" for p in more)
    page = preview(
        admin_client, f"/admin/catalogue/build/add/?base={base.pk}", {"make_default": "on"}, references=fasta
    )
    assert Build.objects.first().base == base
    assert "Added lab:2 (13 proteins, 3 families). It is the default." in answer(admin_client, page, build="")
    assert {p.id for p in versions.choose().open().reference().proteins} == {p.id for p in lab + more}
    versions.delete(base)


def test_the_preview_counts_the_parents_that_the_model_will_have(admin_client, lab):
    fasta = "".join(f">{p.id} {p.families[0]}\n{p.sequence}\n" for p in lab)
    families = "family,name,parent\nPF00085,Trx,fold\nfold,Fold,root\nroot,Root,\nunused,Unused,other\n"
    page = preview(admin_client, references=fasta, families=families)
    assert "With their parents, the model has 4." in admin_client.get(page).text
    assert "(10 proteins, 4 families)" in answer(admin_client, page, build="")


def test_another_column_is_chosen_in_the_preview(admin_client, lab):
    fasta = "".join(f">{p.id}\n{p.sequence}\n" for p in lab)
    rows = "".join(f"{p.id},{p.families[0]},part{number % 3}\n" for number, p in enumerate(lab))
    page = preview(admin_client, references=fasta, labels=f"id,family,part\n{rows}")
    assert "in <strong>2</strong> families" in admin_client.get(page).text
    assert "in <strong>3</strong> families" in answer(admin_client, page, family_column="part")
    assert "(10 proteins, 3 families)" in answer(admin_client, page, family_column="part", build="")


def test_a_library_alone_becomes_a_model_that_takes_jobs_and_more_proteins(admin_client, submit, work, lab):
    library = SimpleUploadedFile("library.hmm.xz", LIBRARY.read_bytes())
    page = preview(admin_client, fields={"references": library})
    assert "Added lab:1 (14 profiles, 14 families)" in answer(admin_client, page, build="")
    job = submit(model="lab")
    work()
    job.refresh_from_db()
    assert (job.status, job.assigned) == ("finished", 5)
    assert "14 profiles in 14 families" in admin_client.get("/models/lab/1/").text

    fasta = "".join(f">{p.id} {p.families[0]}\n{p.sequence}\n" for p in lab)
    page = preview(admin_client, f"/admin/catalogue/build/add/?base={job.model.pk}", references=fasta)
    assert "lab:2 (10 proteins, 14 profiles, 14 families)" in answer(admin_client, page, build="")


def test_a_form_that_is_sent_twice_makes_one_build(admin_client, data_folder):
    form = {"name": "lab", "method": "default", "key": uuid.uuid4()}
    clicks = [admin_client.post("/admin/catalogue/build/add/", form | upload(references=">a")) for _ in "12"]
    assert clicks[0]["Location"] == clicks[1]["Location"]
    assert Build.objects.count() == len(list(data_folder.glob("builds/*/*"))) == 1


def test_a_builds_page_tells_how_its_model_stands_today(admin_client, model, queued):
    run_next()
    versions.retire(versions.find("lab"))
    page = admin_client.get(f"/admin/catalogue/build/{queued.pk}/change/").text
    assert ("It is retired" in page, "on offer" in page) == (True, False)


@pytest.mark.parametrize(
    ("error", "message"), [(MemoryError, "out of memory"), (KeyError, "log has the details")]
)
def test_a_fault_in_the_engine_fails_the_build_readably(queued, monkeypatch, error, message):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr("classifier.methods.building.build", fail)
    run_next()
    queued.refresh_from_db()
    assert queued.state == "failed"
    assert message in queued.error


def test_a_build_cancelled_at_the_last_moment_leaves_no_model_and_can_be_retried(
    queued, monkeypatch, data_folder
):
    upload = versions.files.upload
    with monkeypatch.context() as patch:
        patch.setattr(versions.files, "upload", lambda *where: (upload(*where), builds.cancel(queued)))
        run_next()
    assert not ModelVersion.objects.exists()
    assert stored_files(data_folder) == {"builds"}
    builds.retry(queued)
    run_next()
    assert str(Build.objects.get().model) == "lab:1"


def test_a_cancelled_build_is_not_run_and_deleting_it_removes_its_uploads(queued, data_folder):
    builds.cancel(queued)
    assert not run_next()
    builds.delete(queued)
    assert not stored_files(data_folder)

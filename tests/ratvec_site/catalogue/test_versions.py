import io
import shutil

import pytest

from classifier.core.progress import silent
from classifier.errors import CorruptModelError, InputError
from ratvec_site.catalogue import making, versions
from ratvec_site.catalogue.models import SOURCE_NAMES, Build, Kind, ModelVersion
from ratvec_site.cli import main


@pytest.fixture
def add(transactional_db, data_folder, small_model_path):
    return lambda name, default=False: versions.register(small_model_path, name, default)


def test_the_first_model_is_the_default_and_names_count_their_versions(add):
    first, second = add("lab"), add("lab")
    assert (str(first), str(second)) == ("lab:1", "lab:2")
    assert versions.choose() == first


def test_the_starter_is_stored_once_but_a_users_folder_is_copied(add, small_model_path, monkeypatch):
    monkeypatch.setattr("classifier.starter.starter_model", lambda progress: small_model_path)
    with making.built(Build(kind=Kind.STARTER, name="starter"), silent) as starter:
        for model, shared in ((starter, True), (add("lab"), False)):
            assert {file.samefile(small_model_path / file.name) for file in model.folder().iterdir()} == {
                shared
            }


def test_a_name_means_its_default_or_else_its_newest_version(add):
    default, _, _, newest = add("a"), add("a"), add("b"), add("b")
    assert (versions.choose("a"), versions.choose("b")) == (default, newest)
    assert versions.choose("b:1").version == 1


def test_rolling_back_walks_through_earlier_defaults_but_not_retired_ones(add):
    first, second, third, fourth = (add(name, default=True) for name in "abcd")
    versions.retire(second)
    versions.roll_back(fourth)
    assert versions.choose() == third
    with pytest.raises(InputError, match="no longer the default"):
        versions.roll_back(fourth)  # A second click on the same button.
    versions.roll_back(third)
    assert versions.choose() == first
    with pytest.raises(InputError, match="no earlier default"):
        versions.roll_back(first)


def test_a_retired_model_is_off_offer_until_reinstated(add):
    _, old = add("new"), add("old")
    versions.retire(old)
    with pytest.raises(InputError, match="Choose one of: new:1"):
        versions.choose("old")
    versions.reinstate(old)
    assert versions.choose("old") == old


@pytest.mark.parametrize("remove", [versions.retire, versions.delete])
def test_the_default_stays(add, remove):
    model = add("lab")
    with pytest.raises(InputError, match="is the default"):
        remove(model)
    assert versions.choose() == model


def test_a_model_in_use_cannot_be_deleted(finished_job, small_model_path):
    versions.register(small_model_path, "newer", default=True)
    with pytest.raises(InputError, match="Jobs use"):
        versions.delete(finished_job.model)
    assert versions.choose(str(finished_job.model)).open().families


def test_deleting_removes_the_files_and_never_frees_the_label(add):
    _, model = add("a"), add("b")
    versions.delete(model)
    assert not model.folder().exists()
    assert str(add("b")) == "b:2"


@pytest.mark.parametrize("name", ["", "../up", "a b", "a:1", "x" * 61, "new\n"])
def test_a_name_that_could_not_be_typed_back_is_refused(add, name):
    with pytest.raises(InputError, match="Start with a letter"):
        add(name)


def test_a_file_damaged_after_opening_is_noticed(add):
    model = add("lab")
    model.open()
    with (model.folder() / "proteins_sequences_letters.npy").open("r+b") as file:
        file.seek(500)
        file.write(b"????")
    with pytest.raises(CorruptModelError):
        model.open()
    with pytest.raises(CorruptModelError):
        versions.export(model, io.BytesIO())


def test_the_commands_import_list_and_export(
    transactional_db, data_folder, small_model_path, tmp_path, capsys
):
    archive = str(tmp_path / "lab.zip")
    assert main(["models", "import", str(small_model_path), "--name", "lab"]) == 0
    assert main(["models", "export", "lab", "-o", archive]) == 0
    assert main(["models", "import", archive, "--name", "copy", "--default"]) == 0
    assert main(["models", "list"]) == 0
    rows = [line.split("\t")[:2] for line in capsys.readouterr().out.splitlines()]
    assert rows == [["model", "state"], ["copy:1", "default"], ["lab:1", "offered"]]
    assert len({model.checksum for model in ModelVersion.objects.all()}) == 1


def test_a_damaged_folder_is_not_imported(transactional_db, data_folder, small_model_path, tmp_path, capsys):
    folder = shutil.copytree(small_model_path, tmp_path / "model")
    (folder / "proteins_sequences_letters.npy").write_bytes(b"")
    assert main(["models", "import", str(folder), "--name", "lab"]) == 2
    assert "damaged" in capsys.readouterr().err
    assert not ModelVersion.objects.exists()


def test_models_that_take_turns_are_each_opened_once(add):
    models = [add("lab") for _ in range(6)]
    assert [model.open() for model in models] == [model.open() for model in models]


def test_a_damaged_model_cannot_become_the_default_and_its_page_says_why(add, client):
    damaged, sound = add("damaged"), add("sound", default=True)
    (damaged.folder() / "proteins_ids_letters.npy").write_bytes(b"")
    for switch in (lambda: versions.make_default(damaged), lambda: versions.roll_back(sound)):
        with pytest.raises(CorruptModelError):
            switch()
    assert versions.choose() == sound
    page = client.get(damaged.get_absolute_url())
    assert (page.status_code, "Classify with this" in page.text) == (200, False)
    assert "is damaged" in page.text


def test_only_a_fetched_model_is_advertised_as_complete(add, client):
    add("pfam"), add("swissprot")
    assert "ratvec models fetch pfam" in client.get("/models/").text
    source = {"name": SOURCE_NAMES[Kind.PFAM], "credit": "Pfam"}
    ModelVersion.objects.filter(pk=add("renamed").pk).update(source=source)
    assert "Classify with renamed:1" in client.get("/models/").text

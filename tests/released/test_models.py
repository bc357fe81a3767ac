"""Models of the first release, through the commands and the library."""

import json
import shutil
from pathlib import Path

import pytest

from classifier import load_model
from classifier.core.options import Options
from classifier.core.records import Record
from classifier.errors import InputError, OutdatedModelError
from classifier.methods.classifying import classify_batch
from classifier.model import KIND, Model, installed, store
from classifier.upgrade import open_current
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.cli import main

CLEAN = Path(__file__).parents[1] / "inputs" / "clean.fasta"
FAMILIES = [{"PF00163", "PF01479"}, {"PF00044", "PF02800"}, {"PF00085"}, {"PF00186"}, {"PF00121"}]


def families_by(model, capfd):
    assert main(["classify", str(CLEAN), "-m", str(model)]) == 0
    return [set(line.split("\t")[4].split(";")) for line in capfd.readouterr().out.splitlines()[1:]]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["default", "lab-1.zip"])
def test_an_old_model_is_rebuilt_once_and_never_written_to(stored, name, capfd, monkeypatch):
    before = contents(stored)
    for path in (stored, stored / "default"):
        path.chmod(0o555)
    assert families_by(stored / name, capfd) == FAMILIES
    monkeypatch.setattr("classifier.upgrade.rebuild", None)
    assert load_model(stored / name).engine
    assert contents(stored) == before


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_rebuilt_model_has_the_whole_reference_and_the_same_method(stored, method):
    old, new = Model.open(stored / method), load_model(stored / method)
    assert (old.engine, new.manifest["method"]) == (None, method)
    assert new.manifest["source"] == old.manifest["source"]
    assert sorted(new.reference().proteins) == sorted(old.reference().proteins)
    assert len(new.reference().proteins) == 52
    assert set(new.families) == set(old.families)
    assert new.families[new.family_numbers["PF00085"]].name == "Thioredoxin"


@pytest.mark.parametrize("name", ["paper", "lab-1.zip"])
def test_an_old_model_is_imported_ready_for_use(stored, name, transactional_db, settings):
    settings.MEDIA_ROOT = stored / "storage"
    settings.MEDIA_ROOT.mkdir()
    assert main(["models", "import", str(stored / name), "--name", "old"]) == 0
    model = ModelVersion.objects.get()
    assert (model.outdated, model.proteins) == (False, 52)
    assert model.open().engine


def test_an_old_spelling_model_corrects_as_it_did(stored, tmp_path, capfd):
    gave = (stored / "gave" / "spelling.tsv").read_text()
    (tmp_path / "words").write_text(gave)
    assert main(["spelling", "correct", str(tmp_path / "words"), "-m", str(stored / "spelling")]) == 0
    assert capfd.readouterr().out == gave


def test_a_model_with_another_seed_pattern_never_classifies_as_it_is(stored):
    today = load_model(stored / "default")
    parameters = today.manifest["parameters"] | {"protein_seed": "1111011001"}
    store.save(stored / "other", KIND, today.manifest | {"parameters": parameters}, today.arrays())
    sequence = today.protein(0).sequence
    with pytest.raises(OutdatedModelError):
        classify_batch(Model.open(stored / "other"), [Record(1, "a", "", sequence, len(sequence))], Options())
    assert load_model(stored / "other").manifest["parameters"] == today.manifest["parameters"]


@pytest.mark.parametrize("archived", [False, True])
def test_a_model_of_a_later_release_is_refused(stored, archived):
    path = shutil.copytree(stored / "paper", stored / "later", copy_function=shutil.copyfile)
    manifest = json.loads((path / store.MANIFEST).read_text())
    (path / store.MANIFEST).write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade RatVec"):
        open_current(shutil.make_archive(path, "zip", path) if archived else path)


def test_an_old_data_folder_gives_its_models_by_name_before_its_service_has_run(stored, monkeypatch):
    monkeypatch.setenv("RATVEC_DATA_DIR", str(stored / "data"))
    before = contents(stored)
    assert installed.default() == installed.locate("lab") == installed.locate("lab:1")
    assert Model.open(installed.locate("paper")).manifest["method"] == "paper"
    with pytest.raises(InputError, match="Installed: lab:1, paper:1"):
        installed.locate("lab:2")
    assert contents(stored) == before

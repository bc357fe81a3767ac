import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from classifier.core.records import Record
from classifier.core.references import Reference
from classifier.errors import CorruptModelError, InputError, ModelError, ModelTooNewError
from classifier.methods.building import build
from classifier.methods.classifying import classify_batch
from classifier.model import KIND, Model, seals, store
from classifier.output.maps import neighbourhood


@pytest.fixture
def copy(small_model_path, tmp_path):
    return shutil.copytree(small_model_path, tmp_path / "copy")


def test_a_model_holds_its_reference(small_model, small_reference):
    stored = {small_model.protein(number) for number in range(small_model.manifest["proteins"])}
    assert stored == set(small_reference.proteins)


def test_families_come_back_as_they_were_stored_with_annotations_or_without(small_model):
    families = [small_model.families[0]._replace(annotations=(("go", "GO:1"),)), *small_model.families[1:]]
    stored = replace(small_model, families=families).arrays()
    assert Model.assemble(small_model.manifest, stored).families == families


def test_a_model_does_not_depend_on_input_order_or_threads(small_model, small_reference):
    again = build(Reference(small_reference.proteins[::-1], small_reference.families), threads=1)
    first = small_model.arrays()
    assert [name for name, array in again.arrays().items() if not np.array_equal(array, first[name])] == []


def test_a_model_carries_held_out_figures(small_model):
    figures = small_model.manifest["held_out"]
    assert figures["queries"] == sum(band["queries"] for band in figures["by_identity"]) > 10
    assert figures["accuracy"] > 0.7 and figures["false_assignments"] < 0.2


def test_an_empty_reference_is_refused():
    with pytest.raises(InputError, match="no labelled protein"):
        build(Reference([]))


def test_a_model_is_never_overwritten(small_model, small_model_path):
    with pytest.raises(InputError, match="already exists"):
        small_model.save(small_model_path)


def test_a_failed_save_leaves_nothing(tmp_path):
    with pytest.raises((TypeError, ValueError)):
        store.save(tmp_path / "model", KIND, {}, {"fine": np.zeros(3), "objects": np.array([{}])})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["manifest.json", "engine_clusters_profiles_scores.npy"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"1", b"0"), lambda _: b""]
)
def test_a_damaged_file_is_named(copy, name, damage):
    path = copy / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(CorruptModelError, match=name):
        Model.open(copy)


def test_a_large_model_is_read_whole_only_until_it_is_sealed_and_again_after_any_write(copy, monkeypatch):
    monkeypatch.setenv("RATVEC_DATA_DIR", str(copy.parent / "data"))
    monkeypatch.setattr(seals, "_WORTH_SEALING", 0)
    monkeypatch.setattr(seals, "_SETTLED", 0)
    Model.open(copy).validate()
    with monkeypatch.context() as patch:
        patch.setattr(store, "_array_checksum", None)
        assert Model.open(copy).validated.holds
    path = copy / "atlas_vectors.npy"
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-2] + b"~~")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(CorruptModelError):
        Model.open(copy)


def test_a_model_from_a_later_release_asks_for_an_upgrade(copy):
    (copy / store.MANIFEST).write_text(json.dumps({"format_version": KIND.version + 1}))
    with pytest.raises(ModelTooNewError, match="Upgrade"):
        Model.open(copy)


def test_a_folder_that_is_no_model(tmp_path):
    with pytest.raises(ModelError, match="not a model"):
        Model.open(tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "engine_embedding_seeds_words",
        "engine_clusters_lookup_seeds_words",
        "engine_clusters_starts",
        "proteins_sequences_starts",
        "proteins_domains",
        "proteins_representative",
    ],
)
def test_an_index_out_of_bounds_does_not_validate(small_model, name):
    small_model.validate()
    arrays = small_model.arrays()
    forged = arrays[name] = arrays[name].copy()
    forged[len(forged) // 2] = 2**32 - 1 if name.endswith("words") else 2**30
    with pytest.raises(CorruptModelError):
        Model.assemble(small_model.manifest, arrays).validate()


@pytest.mark.parametrize("name", ["\ud800", "two\tcells"])
def test_a_name_that_cannot_be_printed_does_not_validate(small_model, name):
    families = [family._replace(name=name) for family in small_model.families]
    with pytest.raises(CorruptModelError):
        replace(small_model, families=families).validate()


def test_the_map_puts_a_known_protein_on_itself(small_model):
    protein = small_model.protein(0)
    prediction = classify_batch(small_model, [Record(1, "q", "", protein.sequence, len(protein.sequence))])[0]
    points = {point.id: point for point in neighbourhood(small_model, prediction)}
    assert (points["q"].kind, points[protein.id].kind) == ("query", "neighbour")
    assert points["q"][:2] == pytest.approx(points[protein.id][:2], abs=1e-4)
    assert len({point.family for point in points.values()}) > 3

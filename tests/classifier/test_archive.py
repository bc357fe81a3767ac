import io
import json
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

from classifier.errors import CorruptModelError, InputError, ModelError
from classifier.model import Model
from classifier.model.archive import export_model, import_model


def exported(folder):
    export_model(folder, file := io.BytesIO())
    return file.getvalue()


def zipped(files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def files(small_model_path):
    return contents(small_model_path)


@pytest.fixture
def refused(tmp_path):
    def refused(data, message, error=ModelError):
        with pytest.raises(error, match=message):
            import_model(io.BytesIO(data), tmp_path / "models" / "new")
        assert not list((tmp_path / "models").iterdir())

    return refused


def test_a_model_comes_back_unchanged(small_model_path, files, tmp_path):
    data = exported(small_model_path)
    import_model(io.BytesIO(data), tmp_path / "copy")
    assert contents(tmp_path / "copy") == files and exported(tmp_path / "copy") == data


def test_a_folder_zipped_by_hand_is_accepted(small_model_path, files, tmp_path):
    archive = shutil.make_archive(tmp_path / "model", "zip", small_model_path.parent, small_model_path.name)
    with Path(archive).open("rb") as file:
        import_model(file, tmp_path / "copy")
    assert contents(tmp_path / "copy") == files


def test_a_model_is_never_overwritten(small_model_path):
    with pytest.raises(InputError, match="already exists"):
        import_model(io.BytesIO(exported(small_model_path)), small_model_path)


def test_nothing_is_written_outside_the_folder(files, tmp_path):
    strays = ["../up.npy", "../../up.npy", str(tmp_path / "absolute.npy"), "..\\up.npy", "run.py"]
    link = zipfile.ZipInfo("link.npy")
    link.external_attr = 0o120777 << 16
    import_model(
        io.BytesIO(zipped(files | dict.fromkeys([*strays, link], ".."))), tmp_path / "a" / "b" / "new"
    )
    assert contents(tmp_path) == {f"a/b/new/{name}": data for name, data in files.items()}
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))


def test_a_pickle_is_never_loaded(files, refused, tmp_path):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.save(pickled := io.BytesIO(), np.array([Payload()]), allow_pickle=True)
    refused(zipped(files | {"proteins_sequences_letters.npy": pickled.getvalue()}), "damaged")
    assert not (tmp_path / "ran").exists()


def test_a_bomb_is_refused_before_it_expands(files, refused):
    bomb = {"manifest.json": files["manifest.json"], "proteins_sequences_letters.npy": bytes(20_000_000)}
    refused(zipped(bomb, zipfile.ZIP_DEFLATED), "would expand")


def test_a_member_cannot_grow_past_its_stated_size(refused):
    data = bytearray(zipped({"manifest.json": bytes(20_000_000)}, zipfile.ZIP_DEFLATED))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 100)
    refused(data, "damaged")


def test_a_model_that_would_fill_the_disk_is_refused(small_model_path, refused, monkeypatch):
    usage = shutil.disk_usage(small_model_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    refused(exported(small_model_path), "disk")


def test_damage_and_other_files_are_named(small_model_path, files, refused):
    data = exported(small_model_path)
    refused(data[: len(data) // 2], "cut short")
    refused(data[:5000] + bytes(100) + data[5100:], "damaged")
    refused(b">a\nMKV\n", "not a model archive")
    refused(zipped({"a.faa": ">a"}), "no manifest.json")
    refused(zipped({"manifest.json": files["manifest.json"]}), "damaged")
    refused(zipped({"manifest.json": json.dumps({"format_version": 99})}), "Upgrade")


def test_true_checksums_do_not_excuse_an_index_out_of_bounds(small_model, refused, tmp_path):
    starts = small_model.proteins.sequences.starts.copy()
    starts[-1] += 1_000_000
    Model.assemble(small_model.manifest, small_model.arrays() | {"proteins_sequences_starts": starts}).save(
        tmp_path / "forged"
    )
    refused(exported(tmp_path / "forged"), "do not fit", CorruptModelError)

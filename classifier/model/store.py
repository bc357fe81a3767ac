"""A model on disk: an immutable folder of plain arrays and a JSON manifest."""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from zlib_ng.zlib_ng import crc32

from classifier import __version__
from classifier.core.npy import PARSING
from classifier.errors import CorruptModelError, InputError, ModelError, ModelTooNewError, check_version
from classifier.model.seals import seal_of

MANIFEST = "manifest.json"

Manifest = dict[str, Any]
Arrays = dict[str, np.ndarray]


class Kind(NamedTuple):
    name: str
    version: int  # Of its format. Earlier ones are read too.


def flatten(part: Any, name: str) -> Arrays:
    """A part is an array, None or a named tuple of parts. Each array is named for the way to it."""
    if not isinstance(part, tuple):
        return {} if part is None else {name: part}
    fields = zip(part._fields, part, strict=True)  # type: ignore[attr-defined]
    return {key: array for field, inner in fields for key, array in flatten(inner, f"{name}_{field}").items()}


def assemble(kind: Any, arrays: Arrays, name: str) -> Any:
    """The reverse of `flatten`."""
    if kind is np.ndarray:
        return arrays[name]
    if optional := get_args(kind):
        return (
            assemble(optional[0], arrays, name) if any(key.startswith(f"{name}_") for key in arrays) else None
        )
    return kind(
        *(assemble(inner, arrays, f"{name}_{field}") for field, inner in kind.__annotations__.items())
    )


def check_destination(path: Path) -> None:
    """Refuse a place where no model can be saved. Worth calling before a long build."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} already exists, and a model is never overwritten. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryDirectory(dir=path.parent).cleanup()


def save(path: Path, kind: Kind, manifest: Manifest, arrays: Mapping[str, np.ndarray]) -> None:
    """Write the folder whole or not at all."""
    check_destination(path)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    manifest = {**manifest, "format_version": kind.version, "kind": kind.name, "program_version": __version__}
    manifest["checksums"] = {name: _array_checksum(array) for name, array in arrays.items()}
    manifest["checksum"] = _manifest_checksum(manifest)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        draft = Path(scratch, "model")
        draft.mkdir()
        for name, array in arrays.items():
            np.save(draft / f"{name}.npy", array, allow_pickle=False)
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1))
        for file in draft.iterdir():
            with file.open("rb") as written:
                os.fsync(written.fileno())
        draft.rename(path)


def read_manifest(path: Path, kind: Kind) -> Manifest:
    if not (path / MANIFEST).is_file():
        raise ModelError(f"{path} is not a model: a model is a folder with a {MANIFEST}.")
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        version, ours = manifest["format_version"], manifest.get("kind", kind.name) == kind.name
        too_new = version > kind.version
        intact = too_new or (version >= 1 and manifest["checksum"] == _manifest_checksum(manifest))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(path, MANIFEST) from None
    if intact and not ours:
        raise ModelError(f"{path.name} is a {manifest['kind']} model, not a {kind.name} model.")
    check_version(f"The model {path.name}", version, kind.version, ModelTooNewError)
    if not intact or not isinstance(manifest.get("checksums"), dict):
        raise damaged(path, MANIFEST)
    return manifest


def load(path: Path, kind: Kind) -> tuple[Manifest, Arrays]:
    """Map the arrays into memory, read-only. Every byte is verified, unless these very files have been."""
    manifest = read_manifest(path, kind)
    if not all(map(str.isidentifier, manifest["checksums"])):
        raise damaged(path, MANIFEST)
    arrays, seal = {}, seal_of(path, "checksums")
    for name, checksum in manifest["checksums"].items():
        try:
            with PARSING:
                arrays[name] = np.asarray(np.lib.format.open_memmap(path / f"{name}.npy", mode="r"))
            intact = seal.holds or _array_checksum(arrays[name]) == checksum
        except PermissionError:
            raise
        except Exception:  # NumPy parses the header as Python source, and fails in as many ways.
            intact = False
        if not intact:
            raise damaged(path, f"{name}.npy")
    seal.put()
    return manifest, arrays


def damaged(path: Path, part: str) -> CorruptModelError:
    return CorruptModelError(f"The model {path.name} is damaged ({part}). Build or import it again.")


def _array_checksum(array: np.ndarray) -> str:
    layout = f"{array.dtype.descr}{array.shape}{array.flags.c_contiguous}".encode()
    return f"{crc32(array.reshape(-1).view(np.uint8).data, crc32(layout)):08x}"


def _manifest_checksum(manifest: Manifest) -> str:
    content = {key: value for key, value in manifest.items() if key != "checksum"}
    return f"{crc32(json.dumps(content, sort_keys=True).encode()):08x}"

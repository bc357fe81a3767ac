"""The one way from a model of an earlier release to today's: building it again from its own reference."""

import json
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

from classifier.core.folders import data_dir, kept
from classifier.core.progress import Progress, silent
from classifier.model import KIND, Model
from classifier.model.engines import ENGINES


def recipe(method: str) -> str:
    """A short name for how this release builds with a method. It changes when models must be rebuilt."""
    parameters = json.dumps([method, ENGINES[method].parameters()], sort_keys=True)
    return f"{KIND.version}-{zlib.crc32(parameters.encode()):08x}"


def open_current(path: Path | str, progress: Progress = silent) -> Model:
    """A folder or an archive. An outdated one stays as it is: its successor is kept in the data folder."""
    model = open_archive(Path(path)) if Path(path).is_file() else Model.open(path)
    if model.engine:
        return model
    name = f"{model.manifest['checksum']}-{model.proteins.size}-{recipe(model.manifest['method'])}"
    return Model.open(built_once(kept(f"rebuilt/{name}"), lambda: rebuild(model, progress=progress)))


def open_archive(path: Path) -> Model:
    from classifier.model.archive import import_model

    with path.open("rb") as file, tempfile.TemporaryDirectory() as scratch:
        import_model(file, folder := Path(scratch, path.stem))
        return Model.open(folder)  # Mapped files outlive their names.


def rebuild(model: Model, threads: int | None = None, progress: Progress = silent) -> Model:
    from classifier.methods.building import build

    progress("Rebuilding a model of an earlier release", 0.0)
    model.validate()
    method, source = model.manifest["method"], model.manifest["source"]
    return build(model.reference(), method=method, source=source, threads=threads, progress=progress)


def built_once(folder: Path, build: Callable[[], Model]) -> Path:
    """Whoever needs the model first builds it, and the others wait."""
    if not folder.exists():
        from filelock import FileLock

        if folder.is_relative_to(data_dir()):
            data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.parent.mkdir(exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                build().save(folder)
    return folder

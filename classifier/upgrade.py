"""The one way from a model of an earlier release to today's: building it again from its own reference."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from classifier.core.folders import data_dir
from classifier.core.progress import Progress, silent
from classifier.model import KIND, Model


def open_current(path: Path | str, progress: Progress = silent) -> Model:
    """An outdated model stays as it is. Its successor is built once, and kept in the data folder."""
    model = Model.open(path)
    if model.engine:
        return model
    name = f"{model.manifest['checksum']}-{model.proteins.size}-{KIND.version}"
    return Model.open(built_once(data_dir() / "rebuilt" / name, lambda: rebuild(model, progress=progress)))


def rebuild(model: Model, threads: int | None = None, progress: Progress = silent) -> Model:
    from classifier.methods.building import build

    progress("Rebuilding a model of an earlier release", 0.0)
    model.validate()
    method, source = model.manifest["method"], model.manifest["source"]
    return build(model.reference(), method=method, source=source, threads=threads, progress=progress)


def built_once(folder: Path, build: Callable[[], Model]) -> Path:
    """Whoever needs the model first builds it, and the others wait."""
    if not folder.exists():
        data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.parent.mkdir(exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                build().save(folder)
    return folder

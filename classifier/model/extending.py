"""A reference from sources among which there may be models, to which the others are added."""

import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from classifier.core.references import Layout, Reference
from classifier.errors import InputError
from classifier.model import Model, store
from classifier.model.archive import import_model
from classifier.reading.bundles import open_zip
from classifier.reading.labels import tidy_text
from classifier.reading.references import read_reference
from classifier.reading.references.files import name_of


def read_sources(
    paths: Sequence[Path],
    *,
    labels: Path | None = None,
    families: Path | None = None,
    layout: Layout | None = None,
) -> Reference:
    """As `read_reference`. A model is a folder or an archive, of this release or an earlier one."""
    given = list(filter(is_model, paths))
    names = [name_of(path) for path in given]
    models = {
        name if names.count(name) == 1 else tidy_text(str(path)): _reference(path)
        for name, path in zip(names, given, strict=True)
    }
    files = [path for path in paths if path not in given]
    return read_reference(files, labels=labels, families=families, layout=layout, models=models)


def is_model(path: Path) -> bool:
    if not path.is_file():
        return (path / store.MANIFEST).is_file()
    with path.open("rb") as file:
        try:
            return any(Path(name).name == store.MANIFEST for name in open_zip(file).namelist())
        except (zipfile.BadZipFile, InputError, NotImplementedError, ValueError, OSError):
            return False


def _reference(path: Path) -> Reference:
    with tempfile.TemporaryDirectory() as scratch:
        if path.is_file():
            with path.open("rb") as file:
                import_model(file, path := Path(scratch, path.stem))
        model = Model.open(path)
        model.validate()
        reference = model.reference()
    source = model.manifest["source"]
    reference.source = {key: source[key] for key in ("credit", "caveat") if key in source}
    return reference

"""A model as one zip file, to move it between machines."""

import errno
import re
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import IO

from classifier.errors import CorruptModelError, ModelError
from classifier.model import KIND, Model, store
from classifier.reading.bundles import open_zip

MAX_BYTES = 20_000_000_000
_MAX_MANIFEST_BYTES = 100_000_000
_MAX_FILES = 200
_MAX_EXPANSION = 50  # Exports are not compressed, and a model zipped by hand shrinks a few times at most.

# At the top, or in one folder, as when a model is zipped by hand. Only the last part is ever used as a name.
_MEMBER = re.compile(rf"(?:[^/]+/)?({re.escape(store.MANIFEST)}|[A-Za-z]\w{{0,100}}\.npy)", re.ASCII)


def export_model(folder: Path, file: IO[bytes]) -> None:
    """The same model always gives the same bytes in a file."""
    names = [store.MANIFEST, *_array_files(folder)]
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            with (folder / name).open("rb") as source, archive.open(entry, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target, 1 << 20)


def import_model(file: IO[bytes], folder: Path) -> None:
    """Unpack an archive from anywhere. The folder appears only once the model has passed every check."""
    store.check_destination(folder)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
        draft = Path(scratch, "in the archive")  # Messages call a model by its folder's name.
        draft.mkdir()
        try:
            _unpack(file, draft)
        except ModelError:
            raise
        except Exception as error:  # `zipfile` and each decompressor have errors of their own.
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # A wild seek.
                raise
            raise CorruptModelError(
                "The file is not a model archive, or is damaged or cut short. "
                "An archive is the zip file that 'ratvec models export' writes."
            ) from error
        Model.open(draft).validate()
        draft.rename(folder)


def _unpack(file: IO[bytes], folder: Path) -> None:
    packed = file.seek(0, 2)
    with open_zip(file) as archive:
        members = {
            match[1]: entry for entry in archive.infolist() if (match := _MEMBER.fullmatch(entry.filename))
        }
        if store.MANIFEST not in members:
            raise ModelError(f"The archive is not a model: it has no {store.MANIFEST}.")
        size = sum(entry.file_size for entry in members.values())
        if (
            size > min(MAX_BYTES, _MAX_EXPANSION * packed)
            or members[store.MANIFEST].file_size > _MAX_MANIFEST_BYTES
            or len(members) > _MAX_FILES
        ):
            raise ModelError(
                f"The archive would expand to {size:,} bytes in {len(members):,} files, unlike any model."
            )
        if 2 * size > shutil.disk_usage(folder).free:
            raise ModelError(
                f"The model takes {size / 1e6:,.0f} MB, which would leave too little of the disk free."
            )
        _extract(archive, members[store.MANIFEST], folder / store.MANIFEST)
        for name in _array_files(folder):
            _extract(archive, members[name], folder / name)


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: Path) -> None:
    # With any other method, `zipfile` may expand far more at once than it was asked for.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ModelError("The archive uses a rare compression. Export the model again.")
    with archive.open(entry) as source, path.open("xb") as target:
        shutil.copyfileobj(source, target, 1 << 20)


def _array_files(folder: Path) -> list[str]:
    arrays = store.read_manifest(folder, KIND)["checksums"]
    if not all(map(str.isidentifier, arrays)):
        raise store.damaged(folder, store.MANIFEST)
    return [f"{array}.npy" for array in arrays]

"""The folder of the database, the stored files and the secret key."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from classifier.core.folders import data_dir
from classifier.errors import InputError

SECRET_KEY_FILE = "secret-key"
RESTORING_FILE = "restoring"  # Exists from the start of a restore to its end.
PRIVATE_FOLDERS = ("database", "files", "broker", "tmp")


def prepare() -> Path:
    """Create the folder. Whatever its own mode, no other user can read what the service puts in it."""
    folder = data_dir()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in PRIVATE_FOLDERS:
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=folder / "tmp").close()
    except OSError as error:
        raise InputError(
            f"Cannot write to the data folder {folder} ({error.strerror}). Set RATVEC_DATA_DIR to another."
        ) from None
    return folder


def secret_key(folder: Path) -> str:
    """Generate the key once. Linking is atomic, so servers that start together agree on it."""
    path = folder / SECRET_KEY_FILE
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(50), file=draft, flush=True)
            path.hardlink_to(draft.name)
    return path.read_text().strip()

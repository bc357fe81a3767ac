"""The catalogue as a file in the data folder, from which `ratvec classify -m NAME` finds a model."""

import logging
import os
from contextlib import suppress

from django.conf import settings
from filelock import FileLock

from classifier import starter
from classifier.model import installed
from ratvec_site.catalogue import files
from ratvec_site.catalogue.models import Kind, ModelVersion

logger = logging.getLogger(__name__)


def write() -> None:
    """A failure undoes no change: a worker writes the listing again every few seconds."""
    path = settings.DATA_DIR / installed.LISTING
    draft = settings.FILE_UPLOAD_TEMP_DIR / installed.LISTING
    try:
        with FileLock(settings.DATA_DIR / "database" / "listing.lock"):  # The last to read writes last.
            text = installed.pack(_listed()).encode()
            with suppress(FileNotFoundError):
                if path.read_bytes() == text:
                    return
            draft.write_bytes(text)
            draft.replace(path)
    except OSError as error:
        logger.warning("The listing of the models could not be written: %s", error)


def old_starters(versions: list[ModelVersion]) -> list[ModelVersion]:
    """The starters of earlier releases, as long as today's has not joined them."""
    starters = [each for each in versions if each.kind == Kind.STARTER and each.name == Kind.STARTER]
    return (
        [] if any(each.source.get("release") == starter.SOURCE["release"] for each in starters) else starters
    )


def _listed() -> list[installed.Installed]:
    versions = list(ModelVersion.objects.order_by("-is_default", "retired", "name", "-version"))
    superseded = old_starters(versions)  # The command uses today's at once.
    return [
        installed.Installed(
            each.name,
            each.version,
            each.is_default and each not in superseded,
            os.path.relpath(files.local_path(each.prefix), settings.DATA_DIR),
            list(each.former_keys),
        )
        for each in versions
    ]

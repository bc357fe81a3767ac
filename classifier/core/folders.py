"""Where the program keeps what it makes."""

import os
from pathlib import Path

from platformdirs import user_data_path


def data_dir() -> Path:
    return Path(os.environ.get("RATVEC_DATA_DIR") or user_data_path("ratvec")).expanduser().absolute()

"""What earlier releases stored. Each format's folder has the script that wrote it."""

import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A fresh copy of all that format 1 stored, and an empty data folder."""
    with tarfile.open(Path(__file__).parent / "format-1" / "stored.tar.xz") as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    monkeypatch.setenv("RATVEC_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "stored"

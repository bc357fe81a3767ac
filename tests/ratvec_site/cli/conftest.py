import gc
from typing import NamedTuple

import pytest

from ratvec_site.cli import main


class Ran(NamedTuple):
    status: int
    out: bytes
    err: str


@pytest.fixture
def ratvec(capfdbinary, tmp_path, monkeypatch):
    """Call it to run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    thresholds = gc.get_threshold()

    def ratvec(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as error:
            status = error.code
        out, err = capfdbinary.readouterr()
        return Ran(status, out, err.decode())

    yield ratvec
    gc.unfreeze()
    gc.set_threshold(*thresholds)

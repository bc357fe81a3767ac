from functools import partial

import pytest


@pytest.fixture(scope="session")
def expected(expected):
    """Of the file that `Service.submit` sends."""
    return partial(expected, sample="proteins")

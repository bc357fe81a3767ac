import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ratvec_site import turns
from tests.services import until


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(turns, "_places", turns._Queue(1))
    monkeypatch.setattr(turns, "_turns", turns._Queue(1))
    with ThreadPoolExecutor(4) as pool:
        yield pool


def served(long, work=lambda: None):
    with turns.request(long):
        work()


def test_a_page_waits_neither_for_long_work_nor_for_one_that_waits(pool):
    with turns.request(long=False):
        with turns.aside():
            pool.submit(served, False).result(30)
        turns.take()
        pool.submit(served, False).result(30)


def test_new_long_work_goes_before_that_which_has_had_turns(pool, monkeypatch):
    monkeypatch.setattr(turns, "_TURN_SECONDS", -1)
    order = []
    with turns.request(long=True):
        pool.submit(served, True, lambda: order.append("new"))
        until(lambda: turns._turns._waiting)
        assert not order
        turns.take()
        order.append("old")
    assert order == ["new", "old"]


def test_work_that_never_gives_up_its_turn_holds_up_no_other_for_long(pool, monkeypatch):
    monkeypatch.setattr(turns, "_turns", turns._Queue(1, overdue=0.05))
    with turns.request(long=True):
        pool.submit(served, True, (done := threading.Event()).set)
        assert done.wait(30)

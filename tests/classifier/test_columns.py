"""The column-wise making of rows, against plain references."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from classifier.core.references import Family
from classifier.output.answers import Answers
from classifier.output.findings import CALL, HIT, NON_MEMBER, Findings, pairs
from classifier.output.hits import Hits, three_digits
from classifier.output.labels import Labels
from classifier.output.predictions import Answer
from classifier.output.writers.tables import tab_separated

quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)
FAMILIES = [Family(f"F{number}", clan=clan) for number, clan in enumerate(["B", "A", "B", ""])]

families = st.integers(0, len(FAMILIES) - 1)
# Whether it is assigned, its confidence, its family, and whether its clan is certain.
calls = st.tuples(
    st.booleans(), st.sampled_from([0.2, 0.5, 0.9]), families | st.just(NON_MEMBER), st.booleans()
)
records = st.tuples(st.lists(calls, max_size=5), st.lists(families, unique=True), st.booleans())


def plain_answer(calls, theirs):
    assigned, contenders, clans = {}, {}, {}
    for is_assigned, confidence, number, certain in calls:
        if number != NON_MEMBER and (family := FAMILIES[number]) not in assigned:
            (assigned if is_assigned else contenders).setdefault(family, confidence)
            if certain and family.clan:
                clans[family.clan] = None
    if not calls or calls[0][2] == NON_MEMBER:
        return Answer(contenders=tuple(contenders.items()))
    meant = list(assigned) or list(contenders)[:1]
    nearest = [FAMILIES[number] for number in theirs if FAMILIES[number] in meant] or meant
    return Answer(*map(tuple, (assigned, assigned.values(), nearest, contenders.items(), clans)))


@quick
@given(st.lists(records, max_size=4))
def test_answers(records):
    table, theirs, backed, expected = [], [], [], []
    for record, (own, neighbours, by_profile) in enumerate(records):
        own = sorted([(call[0] and call[2] != NON_MEMBER, *call[1:]) for call in own], reverse=True)
        backed += [len(table)] * (by_profile and bool(own))
        expected.append(plain_answer(own, [] if by_profile and own and own[0][0] else neighbours))
        table += [(record, family, 0, 9, odds, assigned, True, clan) for assigned, odds, family, clan in own]
        theirs += [(record, family) for family in neighbours]
    found = Findings(np.array(table, CALL), None, None, None, pairs(backed, 0), None, None)
    answers = Answers(Labels.of(FAMILIES), found, len(records), np.array(theirs, int).reshape(-1, 2).T)
    assert answers.of_each_record() == expected


@quick
@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 120), st.integers(1, 2000)), max_size=4))
def test_cigars(steps):
    steps = [(0, 0, pairs) for _, _, pairs in steps[:1]] + steps[1:]
    blocks, ours, theirs = [], 3, 7
    for inserted, deleted, length in steps:
        blocks.insert(0, (ours + inserted, theirs + deleted, length))
        ours, theirs = ours + inserted + length, theirs + deleted + length
    hits = np.zeros(3, HIT)
    hits["last_block"] = len(blocks), 0, len(blocks)
    words = [f"{length}{kind}" for step in steps for length, kind in zip(step, "IDM", strict=True) if length]
    cigar, gaps = "".join(words), len(words) - len(steps)
    found = Hits(None, hits, np.array(blocks, np.int32).reshape(-1, 3), None).columns("cigar", "gaps")
    assert found == [[cigar, "", cigar], [gaps, 0, gaps]]


def test_evalues_keep_three_digits():
    values = 10 ** np.random.default_rng(0).uniform(-325, 12, 20_000)
    for some in values, np.array([0, 1, 1000, 0.9996, 1e-180, 5e-324]), values[:0]:
        assert three_digits(some) == [float(f"{value:.2e}") for value in some]


@quick
@given(st.lists(st.none() | st.floats(0, 1e20) | st.integers(-30, 20).map(lambda power: 10.0**power)))
@example([0.0, 9.99e-5, 1e-4, 9.99e-10, 1e-9, 1.5e-7, 1e16])
def test_tables_print_numbers_as_python_does(numbers):
    expected = "".join(f"{'-' if number is None else number}\n" for number in numbers)
    assert tab_separated([number] for number in numbers).decode() == expected

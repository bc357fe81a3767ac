"""Rules that choose what every string is compared with."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence


def largest_families(strings: Iterable[str], labels: Iterable[Hashable], count: int) -> list[list[str]]:
    """The members of the largest families, whatever the order of the input."""
    families = defaultdict(list)
    for string, label in zip(strings, labels, strict=True):
        families[label].append(string)
    return sorted(map(sorted, families.values()), key=lambda members: (-len(members), members))[:count]


def shortest_of_families(strings: Iterable[str], labels: Iterable[Hashable], count: int) -> list[str]:
    """The paper's rule for proteins."""
    return [min(members, key=len) for members in largest_families(strings, labels, count)]


def commonest(counts: Counter[str], count: int) -> list[str]:
    """The paper's rule for words. Equally common ones are taken evenly from across the alphabet."""
    ranked = sorted(counts, key=lambda string: (-counts[string], string))
    if len(ranked) <= count:
        return ranked
    last = counts[ranked[count - 1]]
    above = [string for string in ranked if counts[string] > last]
    return above + evenly([string for string in ranked if counts[string] == last], count - len(above))


def evenly(strings: Sequence[str], count: int) -> list[str]:
    count = min(count, len(strings))
    return [strings[step * len(strings) // count] for step in range(count)]

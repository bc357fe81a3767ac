"""Families named for their files."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import PurePath

from classifier.core.references import Label
from classifier.reading.labels import parse_labels
from classifier.reading.references.fasta_files import Raw

_EXTENSIONS = re.compile(
    r"(?i)(?:\.(?:a?fa[as]?|m?fasta|fna|ffn|fsa|pep|aa|aln|msa|a[23]m|sto|stk|stockholm|seed|txt|gz|bz2|xz|zst|zip))+$"
)
_WORD = 4
_WORDS = 60_000  # As many equally likely words would meet by chance as often as proteins' do.
_FILES, _MEMBERS, _RESIDUES = 24, 6, 600


def labels_of(name: str) -> tuple[Label, ...]:
    return parse_labels(stem(name))


def stem(name: str) -> str:
    return _EXTENSIONS.sub("", PurePath(name).name)


def are_families(files: Sequence[list[Raw]]) -> bool:
    """Whether proteins resemble those of their own file best. In a folder of proteomes they do not."""
    files = [records for records in files if len(records) > 1]
    sample = [
        (number, {text[place : place + _WORD] for place in range(min(len(text) - _WORD + 1, _RESIDUES))})
        for number, records in enumerate(files[:: max(1, len(files) // _FILES)])
        for text in islice((r.sequence for r in records[:: max(1, len(records) // _MEMBERS)]), _MEMBERS)
    ]
    at_home = abroad = 0
    for number, words in sample:
        excess, other = max(
            (len(words & theirs) - 3 * len(words) * len(theirs) / _WORDS, other)
            for other, theirs in sample
            if theirs is not words
        )
        at_home += excess >= 2 and other == number
        abroad += excess >= 2 and other != number
    return 3 * at_home >= len(sample) and at_home > 3 * abroad

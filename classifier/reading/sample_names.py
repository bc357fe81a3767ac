"""A sample is named for its file, with as much of the path as tells it from the others."""

import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath

NAMED = ".sample"  # All that stands before this extension is the name.

_LONGEST = 200
_KNOWN = (
    "gz|bgz|bz2|xz|zst|zip|tar|tgz|txt|"
    "fasta|fa|faa|fna|ffn|fas|fsa|mfa|afa|pep|seq|gbk|gbff|gb|genbank|embl|gff3?"
)
_EXTENSIONS = re.compile(rf"(?i)(?<=.)(?:(?:\.(?:{_KNOWN}))+|\.[a-z]{{2,5}}(?:\.(?:gz|bz2|xz|zst))?)$")


def sample_names(paths: list[PurePosixPath]) -> list[str]:
    """Standard input and pasted text have no name, unless there are others to tell them from."""
    names = [_stem(path.name) for path in paths]
    if names in ([""], ["-"]):
        return [""]
    names = ["input" if name in ("", "-") else name for name in names]
    alike = defaultdict(list)
    for index, name in enumerate(names):
        alike[name].append(index)
    for indices in (each for each in alike.values() if len(each) > 1):
        shared = set.intersection(*(set(paths[index].parent.parts) for index in indices)) | {"/", ".."}
        for index in indices:
            folders = [_stem(part) for part in paths[index].parent.parts if part not in shared]
            names[index] = "_".join([*folders, names[index]])[-_LONGEST:]
    counts = Counter(names)
    names = [
        name + _tidy(path.name).removeprefix(_stem(path.name)) * (counts[name] > 1)
        for name, path in zip(names, paths, strict=True)
    ]
    return numbered(names, set())


def numbered(names: list[str], taken: set[str]) -> list[str]:
    """A name that is taken gets a number."""
    unique, last = [], Counter[str]()
    for name in names:
        candidate = name
        while candidate in taken:
            last[name] += 1
            candidate = f"{name}_{last[name] + 1}"
        taken.add(candidate)
        unique.append(candidate)
    return unique


def file_name(path: PurePosixPath) -> str:
    return _tidy(path.name or str(path))


def _stem(name: str) -> str:
    return _tidy(name.removesuffix(NAMED)) if name.endswith(NAMED) else _EXTENSIONS.sub("", _tidy(name))


def _tidy(name: str) -> str:
    """Fit for a cell of a table."""
    return "".join(c if c.isprintable() else "_" for c in name[-_LONGEST:]).strip()

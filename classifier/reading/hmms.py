"""Libraries of HMMER 3 profiles, as text or binary."""

import mmap
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from classifier.core.references import Family
from classifier.errors import InputError
from classifier.reading import limits, streams
from classifier.reading.labels import tidy_text

MAX_PROFILE_COLUMNS = 10_000  # Aligning takes memory by the square of this.
MAX_LIBRARY_COLUMNS = 30_000_000  # Several times Pfam.

_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?\s*HMMER(\d)[/.]")
_BINARY = re.compile(rb"[\xb0-\xbf]\xed\xed\xe8")
_PRESSED = re.compile(rb".[\xe6\xf0]\xe6\xb3|\xd3\xd3\xc9\xb3")  # .h3f, .h3p and .h3i.
_VERSION = re.compile(r"(?<=.)\.(\d+)$")
_SUM_TOLERANCE = 0.01


def is_library(path: Path) -> bool:
    """Told by content, under any compression. True also of those that `read_hmms` refuses by name."""
    head = _head(path)
    return any(kind.match(head) for kind in (_TEXT, _BINARY, _PRESSED))


def read_hmms(path: Path) -> tuple[dict[str, Any], dict[str, Family]]:
    """The profiles and their families, by id: the accession without its version, or else the name."""
    from pyhmmer.errors import AllocationError, AlphabetMismatch
    from pyhmmer.plan7 import HMMFile

    hmms: dict[str, Any] = {}
    families: dict[str, Family] = {}
    # HMMER reads a plain file several times as fast as a Python stream.
    with tempfile.NamedTemporaryFile() as plain:
        _unpack(path, plain)
        _check_sizes(plain)
        try:
            with HMMFile(plain.name, db=False) as library:
                for hmm in library:
                    family = _family(hmm)
                    _check(hmm, family.name)
                    if family.id not in hmms or _replaces(hmm, hmms[family.id], family.id):
                        hmms[family.id], families[family.id] = hmm, family
        except InputError:
            raise
        except AlphabetMismatch:
            raise _not_protein("One of the profiles") from None
        except (ValueError, EOFError, RuntimeError, AllocationError):
            raise _damaged(list(families)) from None
    if not hmms:
        raise _damaged([])
    return hmms, families


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return next(streams.expand(file, limits.MAX_REFERENCE_BYTES), b"")


def _unpack(path: Path, plain: Any) -> None:
    head = _head(path)
    if _PRESSED.match(head):
        raise InputError("The file is an index that 'hmmpress' made. Give the .hmm or .h3m file beside it.")
    if (text := _TEXT.match(head)) and text[1] < b"3":
        raise InputError("The profiles are in HMMER 2's format. Convert them with 'hmmconvert' first.")
    with path.open("rb") as file:
        if text:
            blocks = streams.read_text(file, limits.MAX_REFERENCE_BYTES)
            plain.write(next(blocks).lstrip().encode())
            plain.writelines(map(str.encode, blocks))
        else:
            plain.writelines(streams.expand(file, limits.MAX_REFERENCE_BYTES))
    plain.flush()


def _check_sizes(plain: Any) -> None:
    """Before HMMER reads it, since HMMER takes the memory that a profile's header asks for."""
    with mmap.mmap(plain.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if _BINARY.match(data):
            stated = re.findall(re.escape(data[:4]) + rb"(?s:.{4}(.{4}))", data)  # After the flags.
            lengths = [int.from_bytes(length, "little") for length in stated]
        else:
            lengths = [int(length) for length in re.findall(rb"LENG[ \t]+\+?0*(\d{1,12})", data)]
    if max(lengths, default=0) > MAX_PROFILE_COLUMNS:
        raise InputError(
            f"Profile number {np.argmax(lengths) + 1:,} has {max(lengths):,} columns, and the limit is "
            f"{MAX_PROFILE_COLUMNS:,}. Leave it out."
        )
    if sum(lengths) > MAX_LIBRARY_COLUMNS:
        raise InputError(f"The library has more than {MAX_LIBRARY_COLUMNS:,} columns. Split it into parts.")


def _family(hmm: Any) -> Family:
    name, accession = tidy_text(hmm.name), tidy_text(hmm.accession or "")
    key = _VERSION.sub("", accession) or name
    # A semicolon joins families in a result.
    return Family(key.replace(";", "_"), name, tidy_text(hmm.description or ""))


def _replaces(new: Any, old: Any, key: str) -> bool:
    """Libraries that were joined from several releases have a family twice. The later version counts."""
    versions = [[*map(int, _VERSION.findall(hmm.accession or ""))] for hmm in (new, old)]
    if versions[0] == versions[1] and not np.array_equal(new.match_emissions, old.match_emissions):
        raise InputError(
            f"Two different profiles are called {key!r}. Give each its own "
            "accession (ACC), or its own name (NAME) if it has no accession."
        )
    return versions[0] > versions[1]


def _check(hmm: Any, name: str) -> None:
    if not hmm.alphabet.is_amino():
        raise _not_protein(f"The profile {name!r}")
    statistics = np.asarray(hmm.evalue_parameters.as_vector())
    if not (statistics[1::2] > 0).all():  # The slopes.
        raise InputError(f"The profile {name!r} has no STATS lines for E-values. Make it with 'hmmbuild'.")
    emissions, steps = np.asarray(hmm.match_emissions)[1:], np.asarray(hmm.transition_probabilities)
    # Out of a match, an insertion and a deletion.
    sums = np.append(emissions.sum(axis=1), np.add.reduceat(steps[1:], [0, 3, 5], axis=1))
    numbers = [*statistics, *(hmm.cutoffs.gathering or ()), *steps[0]]
    if not (
        (np.abs(sums - 1) < _SUM_TOLERANCE).all()
        and min(emissions.min(), steps.min()) >= 0
        and np.isfinite(numbers).all()
    ):
        raise InputError(f"The profile {name!r} is damaged: its probabilities do not add up to 1.")


def _not_protein(which: str) -> InputError:
    return InputError(f"{which} is of DNA or RNA. Give profiles of proteins.")


def _damaged(read: list[str]) -> InputError:
    where = f"after the profile {read[-1]!r}" if read else "in its first profile"
    return InputError(f"The HMMER library is damaged or cut short {where}. Copy or download it again.")

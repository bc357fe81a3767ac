"""What a user may choose for a classification. The commands, the form, the API and the library read this."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from classifier.errors import InputError

DEFAULT_NEIGHBOURS = 5
MAX_NEIGHBOURS = 25
INPUT_TYPES = "proteins", "genes", "contigs", "metagenome"
# NCBI's genetic codes, but for those in which a codon may or may not be a stop.
TRANSLATION_TABLES = (*range(1, 7), *range(9, 17), *range(21, 27), 29, 30, 32, 33)


class Option(NamedTuple):
    kind: type
    default: Any
    help: str
    bounds: tuple[float, float] | None = None  # Both inclusive.
    choices: tuple[Any, ...] = ()


def _option(kind: type, default: Any, help: str, **limits: Any) -> Any:
    return field(default=default, metadata={"option": Option(kind, default, help, **limits)})


@dataclass(frozen=True)
class Options:
    neighbours: int = _option(
        int, DEFAULT_NEIGHBOURS, "How many neighbours to report", bounds=(1, MAX_NEIGHBOURS)
    )
    sensitive: bool = _option(bool, False, "Look harder for distant relatives")
    min_confidence: float | None = _option(
        float, None, "Assign a family from this confidence, in place of the model's threshold", bounds=(0, 1)
    )
    min_identity: float | None = _option(
        float, None, "Assign a family only from this percent identity with its neighbour", bounds=(0, 100)
    )
    min_coverage: float | None = _option(
        float, None, "Assign a family only if its neighbour covers this percent of the query", bounds=(0, 100)
    )
    input_type: str | None = _option(
        str, None, "What the sequences are, if not what their content says", choices=INPUT_TYPES
    )
    translation_table: int | None = _option(
        int,
        None,
        "NCBI's number of the genetic code, if not what the content says",
        choices=TRANSLATION_TABLES,
    )
    allow_empty: bool = _option(bool, False, "Give a table with no rows for an input with no protein")

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            if (value := getattr(self, name)) is None and option.default is None:
                continue
            if option.bounds and not option.bounds[0] <= value <= option.bounds[1]:
                raise InputError(f"{name} must be from {option.bounds[0]} to {option.bounds[1]}.")
            if option.choices and value not in option.choices:
                raise InputError(f"{name} must be one of: {', '.join(map(str, option.choices))}.")


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Options)}
DEFAULTS = Options()

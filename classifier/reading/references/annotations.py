"""What is known of a protein or a family besides its labels, in one spelling whatever the source."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from classifier.core.references import Annotations
from classifier.reading import limits
from classifier.reading.labels import EC_NUMBER, NO_VALUE, tidy_text
from classifier.reading.references import names

_LISTS = {
    "go": re.compile(r"GO:\d{7}"),
    "ec": re.compile(rf"(?<![\d.]){EC_NUMBER}"),
    "interpro": re.compile(r"IPR\d{6}"),
}
_ROLES = ("product", "gene", "organism", *_LISTS, "interpro_name")
_NAMED_TERM = re.compile(r"(?:^|; )([^;]+?) \[(GO:\d{7})\]")
_UNIPROT_HEADER = re.compile(r"(.*?) OS=(.*?)(?: OX=\d+)?(?: GN=(.*?))?(?: PE=\d)?(?: SV=\d+)?")
_NCBI_HEADER = re.compile(r"(?:MULTISPECIES: )?([^\[=#][^=]*?) \[([A-Za-z][^=\[]*)\]")


class Annotator:
    """Reads the cells of some columns. The names of GO terms that they give go into `terms`."""

    def __init__(self, titles: dict[int, str], terms: dict[str, str], *, from_uniprot: bool = False) -> None:
        self._terms = terms
        self._columns: list[tuple[int, str, Callable[[str], tuple[str, str]]]] = []
        taken: set[str] = set()
        for place, title in titles.items():
            role = next((role for role in _ROLES if names.places([title], role)), "")
            name = role if role in _LISTS or (role and role not in taken) else tidy_text(title)[:100]
            taken.add(name)
            self._columns.append((place, name, self._reader(name, from_uniprot)))
        self._repeats = len(taken) < len(titles)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for _, name, _ in self._columns))

    def read(self, cells: Sequence[str]) -> Annotations:
        pairs = [read(cells[place]) for place, _, read in self._columns if cells[place]]
        found = tuple(pair for pair in pairs if pair[1])
        return combined([found]) if self._repeats else found

    def _reader(self, name: str, from_uniprot: bool) -> Callable[[str], tuple[str, str]]:
        @lru_cache(maxsize=1 << 16)  # Relatives say the same, and so share it in memory too.
        def read(cell: str) -> tuple[str, str]:
            if name == "go" and "[GO:" in cell:
                named = _NAMED_TERM.findall(cell)
                self._terms.update((term, tidy_text(text)) for text, term in named if term not in self._terms)
            if from_uniprot and name in ("product", "gene"):
                cell = _first_name(cell) if name == "product" else cell.split()[0].rstrip(";")
            return name, value(name, cell)

        return read


def value(name: str, text: str) -> str:
    if name in _LISTS:
        return ";".join(dict.fromkeys(_LISTS[name].findall(text)))
    return "" if text.lower() in NO_VALUE else tidy_text(text[: limits.MAX_DESCRIPTION])


def annotations(**texts: str | None) -> Annotations:
    values = ((name, value(name, text)) for name, text in texts.items() if text)
    return tuple(pair for pair in values if pair[1])


def combined(several: Iterable[Annotations]) -> Annotations:
    """Lists of terms are joined. Of any other annotation the first counts."""
    found: dict[str, str] = {}
    for pairs in several:
        for name, text in pairs:
            if (first := found.setdefault(name, text)) != text and name in _LISTS:
                found[name] = value(name, f"{first};{text}")
    return tuple(found.items())


def of_description(text: str, *, is_product: bool) -> Annotations:
    """UniProt and NCBI have their ways to describe a protein. Other text counts only if `is_product`."""
    if " OS=" in text and (match := _UNIPROT_HEADER.fullmatch(text)):
        return annotations(product=match[1], gene=match[3], organism=match[2])
    if text.endswith("]") and (match := _NCBI_HEADER.fullmatch(text)):
        return annotations(product=match[1], organism=match[2])
    return annotations(product=text) if is_product else ()


def _first_name(text: str) -> str:
    """UniProt adds the other names in brackets, but a name may hold brackets of its own."""
    text = re.split(r" \(EC \d| \[(?:Cleaved into|Includes):", text, maxsplit=1)[0][: limits.MAX_ID]
    # A cofactor or a qualifier belongs to the name: "Alcohol dehydrogenase (NADP(+))".
    own = r"NAD|(?:ATP|ADP|GTP|quinone|ubiquinone|ferredoxin|acceptor|decarboxylating)\)|[\w-]+-forming\)"
    for match in re.finditer(rf" \((?!{own})", text):
        if not re.search(r"[\w\]]", _outside_brackets(text[match.start() :])):
            return text[: match.start()]
    return text


def _outside_brackets(text: str) -> str:
    while (shorter := re.sub(r"\([^()]*\)", "", text)) != text:
        text = shorter
    return text

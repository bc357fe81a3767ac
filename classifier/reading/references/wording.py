"""Tells descriptions and the names of species from the names of families."""

import re
from collections import Counter
from collections.abc import Sequence

from classifier.reading.labels import EC_NUMBER

CODE = re.compile(
    r"(?:(?:ko:)?(?:PF|IPR|TIGR|NF|PTHR|SSF|COG|KOG|K|GH|GT|PL|CE|AA|CBM|cd|OG)\d[\w.:]*+[;,+|]?)++"
    r"|[a-l](?:\.\d+){3}|\d\.[A-Z](?:\.\d+)++"
    rf"|(?:{EC_NUMBER}[;,]?)++|-"
)
_DESCRIPTION = re.compile(
    r"^[#|\[(]|\w=|\]$|^(?:\d+|pep|MULTISPECIES:|RecName:)(?: |$)|\bprotein\b"
    r"|(?i:^(?:hypothetical|putative|probable|predicted|conserved|unnamed|uncharacteri[sz]ed)\b)"
)
# An ordinary word, and what follows it reads on: "Dihydrofolate reductase", "Thioredoxin 1", "DNA ligase".
_PHRASE = re.compile(
    r"(?:(?:\S*-)?[A-Za-z][a-z]{3,}(?:-\S*)?,?|[mrt]?[DR]NA|ABC|[AG]TP|\d+S) (?!(?:from|in|of) )[a-z\d]"
)
_SPECIES = re.compile(
    r"[A-Z](?:[a-z]{2,}|\.)[ _](?!(?:alpha|beta|gamma|delta|sigma|omega|[a-z]*ases|type)(?![a-z]))"
    r"(?:sp\.|[a-z]{2,}(?:a|ae|i|is|us|um|ns|es|aster|io|color))(?![a-z])"
)
_PROSE = re.compile(r"\w=|\]$|(?i:^(?:hypothetical|putative|probable|predicted|uncharacteri[sz]ed) )")
_PRODUCT = re.compile(r"ase\b|protein|subunit|transporter|factor")


def unlike_families(cells: Sequence[str]) -> str:
    """What a column without a name holds, if not families."""
    if 2 * sum(bool(_SPECIES.match(cell)) for cell in cells) > len(cells):
        return "species"
    if 10 * sum(bool(_PROSE.search(cell)) for cell in cells) > len(cells):
        return "descriptions"
    return "measurements" if all(re.fullmatch(r"-?\d+[.,]\d+|[\d.]+e-\d+", cell) for cell in cells) else ""


def unlike_second_words(descriptions: Sequence[str], count: int) -> str:
    """What the headers' descriptions hold, if their first words are no families. Of `count` headers."""
    described = species = 0
    continued: Counter[str] = Counter()  # Words that are no known code, and that more words follow.
    for text in descriptions:
        word, _, rest = text.partition(" ")
        if (rest or not word.isalnum()) and not CODE.fullmatch(word):
            species += bool(_SPECIES.match(text))
            ordinary = word.isalpha() or word[0].isdigit()
            described += bool(_DESCRIPTION.search(text if ordinary else word) or _PHRASE.match(text))
            continued[word] += bool(rest)
    if 2 * species > count:
        return "species"
    # Families repeat, and there is more than one; the first words of descriptions seldom do both.
    lone = sum(times == 1 for times in continued.values())
    uniform = len(continued) == 1 and continued.total() == count
    return "descriptions" if described > 0.1 * count or lone > 0.25 * count or uniform else ""


def are_products(descriptions: Sequence[str]) -> bool:
    fitting = sum(" " in text and "=" not in text and bool(_PRODUCT.search(text)) for text in descriptions)
    return 3 * fitting > len(descriptions)

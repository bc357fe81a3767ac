"""Figures and ids as people read them."""

import re
from collections.abc import Iterable

from django import template
from django.template.defaultfilters import filesizeformat
from django.utils.text import get_text_list

from classifier.core.references import Family
from ratvec_site.jobs.table import Term, about, label
from ratvec_site.pages import figures

register = template.Library()
register.filter("along", figures.percent)
register.filter(label)
register.filter(about)

ACCESSION = r"[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2}"
# An accession or entry name, bare or as UniProt, UniRef and Pfam write it in a header.
UNIPROT_ID = re.compile(
    rf"(?:(?:sp|tr)\||UniRef\d+_)?({ACCESSION})(?:[.-]\d+)?(?:\|\w+|_[A-Z0-9]{{3,5}})?(?:/\d+-\d+)?", re.ASCII
)
INTERPRO_PAGES = {r"PF\d{5}": "entry/pfam", r"IPR\d{6}": "entry/InterPro", r"CL\d{4}": "set/pfam"}
CERTAINTY = {0.995: "Almost certain", 0.9: "Very likely", 0.7: "Likely", 0.3: "Uncertain", 0: "Unlikely"}


@register.filter
def uniprot_url(protein: str) -> str:
    match = UNIPROT_ID.fullmatch(protein)
    return f"https://www.uniprot.org/uniprotkb/{match[1]}" if match else ""


@register.filter
def interpro_url(family: str) -> str:
    for pattern, page in INTERPRO_PAGES.items():
        if match := re.fullmatch(rf"({pattern})(?:\.\d+)?", family, re.ASCII):
            return f"https://www.ebi.ac.uk/interpro/{page}/{match[1]}/"
    return ""


@register.filter
def term_url(id: str) -> str:
    """The page of a family, a clan or a function at its publisher's."""
    if re.fullmatch(r"GO:\d{7}", id, re.ASCII):
        return f"https://www.ebi.ac.uk/QuickGO/term/{id}"
    if re.fullmatch(r"[1-7](\.(n?\d+|-)){3}", id, re.ASCII):
        return f"https://enzyme.expasy.org/EC/{id}"
    return interpro_url(id)


@register.filter
def named(families: Iterable[Family | Term]) -> str:
    return str(get_text_list(list(map(label, families)), "and"))


@register.filter
def readable(description: str) -> bool:
    """Prodigal's only repeats the gene's place, which the pages show in their own way."""
    return bool(description) and not re.match(r"# \d+ # \d+ # -?1\b", description)


@register.filter
def percent(share: float | None) -> str:
    return f"{share:.1%}" if isinstance(share, int | float) else "\N{EN DASH}"


@register.filter
def chance(confidence: float) -> str:
    """Never 0% or 100%, which no estimate earns."""
    return ">99%" if confidence >= 0.995 else "<1%" if confidence <= 0.005 else f"{confidence:.0%}"


@register.filter
def certainty(confidence: float) -> str:
    return next(words for floor, words in CERTAINTY.items() if confidence >= floor)


@register.filter
def evalue(value: float) -> str:
    return f"{value:.2g}" if value < 100 else f"{value:,.0f}"


@register.filter
def amount(count: int, in_bytes: bool) -> str:
    return filesizeformat(count) if in_bytes else f"{count:,}"


@register.filter
def roughly(seconds: float) -> str:
    if seconds < 5:
        return "a few seconds"
    if seconds < 90:
        return f"about {5 * round(seconds / 5)} seconds"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} minutes"
    return f"about {round(seconds / 3600)} hours"

"""Downloading Swiss-Prot's proteins and Pfam's family table, whole or not at all."""

import gzip
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import httpx
from django.conf import settings

from classifier import __version__
from classifier.core.progress import Progress
from classifier.core.references import Reference
from classifier.errors import InputError
from classifier.reading.references import read_reference

SOURCE = {
    "name": "UniProtKB/Swiss-Prot with Pfam families",
    "credit": "Sequences and labels: UniProt Consortium (CC BY 4.0). Families: Pfam (EMBL-EBI, CC0).",
}
# UniProt's manual advises pages over one stream for large results: a failure repeats one page only.
QUERY = {
    "query": "reviewed:true AND database:pfam",
    "format": "tsv",
    "fields": "accession,sequence,xref_pfam,fragment",
    "size": "500",
}
PAUSES = (1, 2, 5, 15, 30, 60)  # Seconds before each retry, unless the server asks otherwise.
LONGEST_PAUSE = 600
NAMED_SHARE = 0.9  # UniProt lags behind Pfam, so the table lacks a few withdrawn families.

T = TypeVar("T")


class DownloadError(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. No model was built; try again later.")


def download(folder: Path, progress: Progress) -> tuple[Reference, dict[str, str]]:
    """The current release as a reference, and its provenance. `folder` is scratch space."""
    proteins, families = folder / "swissprot.tsv", folder / "Pfam-A.clans.tsv"
    headers = {"User-Agent": f"ratvec-service/{__version__}"}
    with httpx.Client(headers=headers, timeout=120, follow_redirects=True) as client:
        progress("Downloading Pfam's family table", 0)
        table = httpx.URL(f"{settings.PFAM_URL}/Pfam-A.clans.tsv.gz")
        families.write_bytes(_get(client, table, lambda response: gzip.decompress(response.content)))
        release = _save_proteins(client, proteins, progress)
    progress("Reading the download", 0.95)
    reference = read_reference([proteins], families=families)
    used = {family for protein in reference.proteins for family in protein.families}
    named = sum(bool(reference.families[family].name) for family in used & reference.families.keys())
    if named < NAMED_SHARE * len(used):
        raise DownloadError(f"Pfam's table names only {named:,} of Swiss-Prot's {len(used):,} families")
    return reference, {**SOURCE, "release": release}


def _save_proteins(client: httpx.Client, path: Path, progress: Progress) -> str:
    accessions: set[bytes] = set()
    with path.open("wb") as file:
        for page, (release, total, (header, *rows)) in enumerate(_pages(client)):
            if page == 0:
                announced = release, total
                file.write(header)
            if (release, total) != announced:
                raise DownloadError("UniProt changed its release during the download")
            before = len(accessions)
            accessions.update(row.partition(b"\t")[0] for row in rows)
            if len(accessions) != before + len(rows) or len(accessions) > total:
                raise DownloadError("UniProt sent some proteins twice, or more than it announced")
            file.writelines(rows)
            step = f"Downloading the {total:,} proteins of Swiss-Prot {release}"
            progress(step, 0.95 * len(accessions) / max(total, 1))
            if not rows:
                break
    if len(accessions) < total or not total:
        raise DownloadError(f"UniProt sent {len(accessions):,} of {total:,} proteins")
    return release


def _pages(client: httpx.Client) -> Iterator[tuple[str, int, list[bytes]]]:
    search = httpx.URL(f"{settings.UNIPROT_URL}/uniprotkb/search", params=QUERY)
    page, cursor = _get(client, search, _read_page)
    yield page
    while cursor:  # Only the cursor is taken from a link, so a mirror stays the only host asked.
        page, cursor = _get(client, search.copy_set_param("cursor", cursor), _read_page)
        yield page


def _read_page(response: httpx.Response) -> tuple[tuple[str, int, list[bytes]], str | None]:
    lines = response.content.splitlines(keepends=True)
    if not response.content.startswith(b"Entry\t") or not response.content.endswith(b"\n"):
        raise ValueError("not a whole table")
    if len({line.count(b"\t") for line in lines}) > 1:
        raise ValueError("rows of unequal width")
    page = response.headers["x-uniprot-release"], int(response.headers["x-total-results"]), lines
    return page, httpx.URL(response.links.get("next", {}).get("url", "")).params.get("cursor")


def _get(client: httpx.Client, url: httpx.URL, read: Callable[[httpx.Response], T]) -> T:
    """Ask until `read` accepts the answer, for as long as the failure may pass."""
    for pause in (*PAUSES, None):
        asked = ""
        try:
            return read(client.get(url).raise_for_status())
        except httpx.HTTPStatusError as error:
            response = error.response
            cause = f"answered {response.status_code} {response.reason_phrase}"
            if response.status_code != httpx.codes.TOO_MANY_REQUESTS and not response.is_server_error:
                break
            asked = response.headers.get("Retry-After", "")
        except httpx.RequestError as error:
            cause = f"could not be reached, or broke off ({str(error) or type(error).__name__})"
        except (ValueError, KeyError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            cause = f"sent a broken answer ({error})"
        if pause is not None:
            time.sleep(min(int(asked), LONGEST_PAUSE) if asked.isdecimal() else pause)
    raise DownloadError(f"{url.host} {cause}")

"""Swiss-Prot's proteins from UniProt's search, whole or not at all."""

import json
from pathlib import Path
from typing import NamedTuple

import httpx
from django.conf import settings

from ratvec_site.catalogue.fetching.downloads import Downloader, DownloadError

# UniProt's manual advises pages over one stream for large results: a failure repeats one page only.
QUERY = {
    "query": "reviewed:true AND database:pfam",
    "format": "tsv",
    "fields": "accession,sequence,xref_pfam,fragment,protein_name,gene_primary,organism_name,ec,go",
    "size": "500",
}


class _Page(NamedTuple):
    release: str
    total: int
    header: bytes
    rows: list[bytes]
    cursor: str | None  # Of the next page.


def save_proteins(downloader: Downloader, path: Path) -> str:
    """Write the table, and return its release. A note beside it tells the next attempt where to go on."""
    note = path.with_name(f".{path.name}.next")
    try:
        return _save(downloader, path, note)
    except _Inconsistent as error:
        note.unlink(missing_ok=True)
        raise DownloadError(str(error), "Try again later") from None


class _Inconsistent(Exception):
    """The pages do not add up, so none of them is kept."""


def _save(downloader: Downloader, path: Path, note: Path) -> str:
    search = httpx.URL(f"{settings.UNIPROT_URL}/uniprotkb/search", params=QUERY)
    first = downloader.get(search, _read_page)
    edition = [str(search), first.release, first.total]
    downloader.advance(0, f"Downloading the {first.total:,} proteins of Swiss-Prot {first.release}")
    if not (place := _place(path, note, edition)):
        note.unlink(missing_ok=True)
        place = path.write_bytes(first.header + b"".join(first.rows)), first.cursor
    size, cursor = place
    with path.open("r+b") as file:
        file.truncate(size)
        accessions: set[bytes] = set()
        rows = [line.partition(b"\t")[0] for line in file][1:]
        while True:
            before = len(accessions)
            accessions.update(row.partition(b"\t")[0] for row in rows)
            if len(accessions) != before + len(rows) or len(accessions) > first.total:
                raise _Inconsistent("UniProt sent some proteins twice, or more than it announced")
            file.flush()
            note.write_text(json.dumps([edition, file.tell(), cursor]))
            downloader.advance(len(accessions) / max(first.total, 1))
            if not cursor or not rows:
                break
            # Only the cursor is taken from a link, so a mirror stays the only host asked.
            release, total, _, rows, cursor = downloader.get(
                search.copy_set_param("cursor", cursor), _read_page
            )
            if (release, total) != first[:2]:
                raise _Inconsistent("UniProt changed its release during the download")
            file.writelines(rows)
    if len(accessions) < first.total or not first.total:
        raise _Inconsistent(f"UniProt sent {len(accessions):,} of {first.total:,} proteins")
    return first.release


def _place(path: Path, note: Path, edition: list) -> tuple[int, str | None] | None:
    """The size of the whole pages that an earlier attempt wrote, and the cursor of the next."""
    try:
        earlier, size, cursor = json.loads(note.read_text())
        return (size, cursor) if earlier == edition and path.stat().st_size >= size else None
    except (FileNotFoundError, ValueError):
        return None


def _read_page(response: httpx.Response) -> _Page:
    if not response.content.startswith(b"Entry\t") or not response.content.endswith(b"\n"):
        raise ValueError("not a whole table")
    header, *rows = response.content.splitlines(keepends=True)
    if any(row.count(b"\t") != header.count(b"\t") for row in rows):
        raise ValueError("rows of unequal width")
    cursor = httpx.URL(response.links.get("next", {}).get("url", "")).params.get("cursor")
    headers = response.headers
    return _Page(headers["x-uniprot-release"], int(headers["x-total-results"]), header, rows, cursor)

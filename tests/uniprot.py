"""A loopback stand-in for UniProt's search, as its manual describes it, and for Pfam's download folder."""

import gzip
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

COLUMNS = {"accession": "Entry", "sequence": "Sequence", "xref_pfam": "Pfam", "fragment": "Fragment"}
PAGE_SIZE = 100  # Below what is asked for, so that a small reference has several pages.


@dataclass
class Answer:
    body: bytes
    headers: dict = field(default_factory=dict)
    status: int = 200
    sent: int | None = None  # Bytes after which the connection breaks.


class Mock:
    def __init__(self, reference):
        self.url = ""
        self.families = list(reference.families.values())
        self.rows = [
            {
                "accession": p.id,
                "sequence": p.sequence,
                "xref_pfam": "".join(f"{f};" for f in p.families),
                "fragment": "",
            }
            for p in reference.proteins
        ]
        self.rows.append(
            self.rows[0]
            | {"accession": "PIECE", "sequence": self.rows[0]["sequence"][:50], "fragment": "fragment"}
        )
        self.requests = []
        self.spoil = lambda page, answer: None  # Pages count from 0; Pfam's table is "clans".

    def answer(self, target):
        _, _, path, query, _ = urlsplit(target)
        parameters = dict(parse_qsl(query))
        if path == "/pfam/Pfam-A.clans.tsv.gz":
            table = "".join(f"{f.id}\tCL0001\tA_clan\t{f.name}\t{f.description}\n" for f in self.families)
            page, answer = "clans", Answer(gzip.compress(table.encode()))
        elif path == "/uniprotkb/search" and parameters["format"] == "tsv" and int(parameters["size"]) <= 500:
            page = int(parameters.get("cursor", "0"))
            answer = self._page(page, parameters)
        else:
            page, answer = path, Answer(b"", status=404)
        self.requests.append(page)
        self.spoil(page, answer)
        return answer

    def _page(self, page, parameters):
        fields = parameters["fields"].split(",")
        rows = [COLUMNS, *self.rows[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]]
        headers = {"x-total-results": len(self.rows), "x-uniprot-release": "2026_04"}
        if (page + 1) * PAGE_SIZE < len(self.rows):
            following = urlencode(parameters | {"cursor": page + 1}, safe=",")
            headers["Link"] = f'<{self.url}/uniprotkb/search?{following}>; rel="next"'
        return Answer(
            "".join("\t".join(row[name] for name in fields) + "\n" for row in rows).encode(), headers
        )


@contextmanager
def serving(reference, port=0):
    mock = Mock(reference)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = mock.answer(self.path)
            self.send_response(answer.status)
            for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body[: answer.sent])

        def log_message(self, *details):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        mock.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield mock
        finally:
            server.shutdown()

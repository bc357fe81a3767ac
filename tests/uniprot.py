"""A loopback stand-in for UniProt's search, as its manual describes it, and for the publishers' files."""

import gzip
import hashlib
import io
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit
from xml.sax.saxutils import escape

COLUMNS = {
    "accession": "Entry",
    "sequence": "Sequence",
    "xref_pfam": "Pfam",
    "fragment": "Fragment",
    "protein_name": "Protein names",
    "gene_primary": "Gene Names (primary)",
    "organism_name": "Organism",
    "ec": "EC number",
    "go": "Gene Ontology (GO)",
}
PAGE_SIZE = 100  # Below what is asked for, so that a small reference has several pages.
FOLDERS = {"pfam2go": "go/external2go", "interpro.xml.gz": "interpro"}  # The rest are Pfam's.


@dataclass
class Answer:
    body: bytes
    headers: dict = field(default_factory=dict)
    status: int = 200
    sent: int | None = None  # Bytes after which the connection breaks.


def row(protein):
    """Its functions are made up from its first family."""
    family = protein.families[0]
    return {
        "accession": protein.id,
        "sequence": protein.sequence,
        "xref_pfam": "".join(f"{each};" for each in protein.families),
        "fragment": "",
        "protein_name": f"Enzyme {family} (EC 1.1.1.{int(family[2:])}) (Another name)",
        "gene_primary": "abcD",
        "organism_name": "Escherichia coli (strain K12)",
        "ec": f"1.1.1.{int(family[2:])}",
        "go": f"cytoplasm [GO:0005737]; work of {family} [GO:90{family[2:]}]",
    }


def family_files(families, hmms=(), seeds=()):
    """`seeds` has each family's id and its members' sequences."""
    library = io.BytesIO()
    for hmm in hmms:
        hmm.write(library)
    entries = "".join(
        f'<interpro id="IPR0{f.id[2:]}" type="Domain"><name>{escape(f.description)}</name><member_list>'
        f'<db_xref db="PFAM" dbkey="{f.id}"/><db_xref db="SMART" dbkey="SM00130"/></member_list></interpro>\n'
        for f in families
    )
    alignments = "".join(
        f"# STOCKHOLM 1.0\n#=GF ID   {id}\n#=GF AC   {id}.7\n#=GF RA   M\xfcller A;\n"
        + "".join(f"{id}{n}_ECOLI/1-{len(s)}  {s[:9]}..{s[9:]}\n" for n, s in enumerate(members))
        + "#=GC seq_cons  .....\n//\n"
        for id, members in seeds
    )
    texts = {
        "Pfam.version.gz": f"Pfam release       : 38.0\nPfam-A families    : {len(hmms)}\n".encode(),
        "Pfam-A.clans.tsv.gz": "".join(
            f"{f.id}\t{f.clan}\t{f.clan and 'A_clan'}\t{f.name}\t{f.description}\n" for f in families
        ).encode(),
        "Pfam-A.hmm.gz": library.getvalue(),
        "Pfam-A.seed.gz": alignments.encode("latin-1"),
        "interpro.xml.gz": f'<?xml version="1.0"?>\n<interprodb>{entries}</interprodb>'.encode(),
    }
    terms = "".join(f"Pfam:{f.id} {f.name} > GO:role of {f.id} ; GO:80{f.id[2:]}\n" for f in families)
    files = {name: gzip.compress(text, 1, mtime=0) for name, text in texts.items()}
    return files | {"pfam2go": f"!version date: 2026/03/02\n!\n{terms}".encode()}


class Mock:
    def __init__(self, proteins, files):
        self.url, self.page_size = "", PAGE_SIZE
        self.rows = list(map(row, proteins))
        piece = {"accession": "PIECE", "sequence": self.rows[0]["sequence"][:50], "fragment": "fragment"}
        self.rows.append(self.rows[0] | piece)
        self.publish(files)
        self.requests, self.ranges = [], []
        self.spoil = lambda page, answer: None  # Pages count from 0, and files go by their names.

    def publish(self, files):
        self.checksums = {name: hashlib.md5(data).hexdigest() for name, data in files.items()}
        listed = "".join(f"{md5}  {name}\n" for name, md5 in self.checksums.items() if name not in FOLDERS)
        self.files = files | {"md5_checksums": listed.encode()}

    @property
    def settings(self):
        """Each name is also that of a variable, after RATVEC_."""
        folders = {"UNIPROT_URL": "", "PFAM_URL": "/pfam", "GO_URL": "/go", "INTERPRO_URL": "/interpro"}
        return {name: self.url + folder for name, folder in folders.items()}

    def answer(self, target, headers):
        _, _, path, query, _ = urlsplit(target)
        parameters, page = dict(parse_qsl(query)), path.rpartition("/")[2]
        if page in self.files and path == f"/{FOLDERS.get(page, 'pfam')}/{page}":
            answer = self._file(page, headers)
        elif path == "/uniprotkb/search" and parameters["format"] == "tsv" and int(parameters["size"]) <= 500:
            page = int(parameters.get("cursor", "0"))
            answer = self._page(page, parameters)
        else:
            answer = Answer(b"<h1>Not Found</h1>", status=404)
        self.requests.append(page)
        self.spoil(page, answer)
        return answer

    def _file(self, name, headers):
        data = self.files[name]
        tag = f'"{self.checksums.get(name) or hashlib.md5(data).hexdigest()}"'
        if not headers["Range"] or headers["If-Range"] not in (None, tag):
            return Answer(data, {"ETag": tag})
        start = int(headers["Range"].removeprefix("bytes=").removesuffix("-"))
        self.ranges.append((name, start))
        if start >= len(data):
            return Answer(b"", {"Content-Range": f"bytes */{len(data)}"}, 416)
        span = f"bytes {start}-{len(data) - 1}/{len(data)}"
        return Answer(data[start:], {"ETag": tag, "Content-Range": span}, 206)

    def _page(self, page, parameters):
        fields = parameters["fields"].split(",")
        rows = [COLUMNS, *self.rows[page * self.page_size : (page + 1) * self.page_size]]
        headers = {"x-total-results": len(self.rows), "x-uniprot-release": "2026_04"}
        if (page + 1) * self.page_size < len(self.rows):
            following = urlencode(parameters | {"cursor": page + 1}, safe=",")
            headers["Link"] = f'<{self.url}/uniprotkb/search?{following}>; rel="next"'
        return Answer(
            "".join("\t".join(row[name] for name in fields) + "\n" for row in rows).encode(), headers
        )


@contextmanager
def serving(reference, files=None):
    mock = Mock(reference.proteins, files or family_files(list(reference.families.values())))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = mock.answer(self.path, self.headers)
            with suppress(ConnectionError):  # The fetch was cancelled.
                self.send_response(answer.status)
                for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.body[: answer.sent])

        def log_message(self, *details):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        mock.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield mock
        finally:
            server.shutdown()

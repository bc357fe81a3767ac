"""Log lines that are safe to ship elsewhere."""

import logging
import re

# A job's id, an API token, or a run of residues: any of them may turn up in a path or a traceback.
_SECRET = re.compile(r"(?i:[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})|ratvec_[\w-]{40,}|[A-Z]{20,}")


class DiscreetFormatter(logging.Formatter):
    def __init__(self, *unused: object) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")

    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub("[hidden]", super().format(record))

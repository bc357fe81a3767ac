"""S3's failures, from a mock on loopback. `test_storage_and_backup.py` has a real server."""

import base64
import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from boto3.s3.transfer import TransferConfig
from botocore.config import Config

from ratvec_site.jobs import operations, results
from ratvec_site.jobs.models import Chunk, Job
from ratvec_site.ops import sweep
from ratvec_site.storage.bucket import _CLIENT
from worker import tasks


class OldBucket(BaseHTTPRequestHandler):
    """Like older MinIO, it knows no checksum but MD5, and deletes no batch without that."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle_any(self):
        objects, address = self.server.objects, urlsplit(self.path)
        key = unquote(address.path).removeprefix("/bucket").lstrip("/")
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, answer, extent = 200, b"", ""
        if any("checksum" in name.lower() for name in self.headers):
            status = 400
        elif self.command == "PUT":
            objects[key] = body
        elif self.command == "POST":
            status, answer = self.delete(body)
        elif not key:
            prefix = parse_qs(address.query)["prefix"][0]
            found = [f"<Contents><Key>{each}</Key></Contents>" for each in objects if each.startswith(prefix)]
            status = self.server.listing_status
            answer = f"<ListBucketResult>{''.join(found)}</ListBucketResult>".encode()
        else:
            status, answer = (200, objects[key]) if key in objects else (404, b"")
            if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or ""):
                whole, answer = len(answer), answer[int(wanted[1]) : int(wanted[2] or len(answer)) + 1]
                extent = f"bytes {wanted[1]}-{int(wanted[1]) + len(answer) - 1}/{whole}"
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.send_header("ETag", '"same"')
        self.send_header("Content-Range", extent)
        self.end_headers()
        self.wfile.write(answer * (self.command != "HEAD"))

    do_GET = do_HEAD = do_POST = do_PUT = handle_any

    def delete(self, body):
        if self.headers["Content-MD5"] != base64.b64encode(hashlib.md5(body).digest()).decode():
            return 400, b""
        errors = ""
        for key in re.findall("<Key>(.*?)</Key>", body.decode()):
            if self.server.locked and key.endswith(".json"):
                errors += f"<Error><Key>{key}</Key><Code>AccessDenied</Code></Error>"
            else:
                del self.server.objects[key]
        return 200, f"<DeleteResult>{errors}</DeleteResult>".encode()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def bucket(settings, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), OldBucket) as server:
        server.objects, server.locked, server.listing_status = {}, False, 200
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        options = {"bucket_name": "bucket", "endpoint_url": f"http://127.0.0.1:{server.server_port}"}
        options |= {"access_key": "test-key", "secret_key": "test-secret", "region_name": "us-east-1"}
        options["client_config"] = _CLIENT.merge(Config(retries={"max_attempts": 0}))
        options["transfer_config"] = TransferConfig(multipart_threshold=10**9)  # The mock takes no parts.
        backend = {"BACKEND": "ratvec_site.storage.bucket.BucketStorage", "OPTIONS": options}
        settings.STORAGES, settings.DATA_DIR = settings.STORAGES | {"default": backend}, tmp_path
        yield server
        server.shutdown()


def test_a_failing_listing_counts_against_no_record(bucket, submit, proteins, expected, work, monkeypatch):
    monkeypatch.setattr(tasks, "STORAGE_PAUSE", 0)
    job, bucket.listing_status = submit(proteins(1)), 503
    for _ in range(2 * Chunk.MAX_CRASHES):
        tasks.run_next()
    assert Chunk.objects.values_list("failures", "crashes").get() == (2 * Chunk.MAX_CRASHES, 0)
    bucket.listing_status = 200
    work()
    job.refresh_from_db()
    assert b"".join(results.download(job, "tsv")) == expected(proteins(1), sample="")


def test_a_deleted_job_keeps_its_row_until_every_file_is_gone(bucket, finished_job):
    def stored():
        return [key for key in bucket.objects if key.startswith("jobs/")]

    bucket.locked = True
    operations.delete(finished_job)
    assert len(stored()) == 1 and Job.with_hidden.get().status == "deleted"
    bucket.locked = False
    sweep.remove_old_jobs()
    assert not stored() and not Job.with_hidden.exists()

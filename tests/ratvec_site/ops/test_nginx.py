"""The manual's nginx example, before a real service."""

import re
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.services import Server, free_port, program

MANUAL = Path(__file__).parents[3] / "docs" / "deployment.md"
FRAME = """
daemon off; master_process off; pid pid; error_log error.log info; error_log stderr notice; events {}
http {
    access_log access.log; client_body_temp_path bodies; proxy_temp_path answers;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    EXAMPLE
}
"""
PASSWORD = "a long enough phrase"


@pytest.fixture(scope="module")
def site(installed, new_service_with_model):
    port = free_port()
    settings = {"RATVEC_PUBLIC_URL": f"https://127.0.0.1:{port}", "RATVEC_MAX_ACTIVE_JOBS": "1"}
    with new_service_with_model(RATVEC_ALLOW_ANONYMOUS="true", **settings) as service:
        folder, service.proxy_port = service.folder, port
        service.web = service.serve("--no-worker").start()
        service.run("createadmin", "alice", input=PASSWORD)
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        request += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
        subprocess.run([installed(program, "openssl"), *request.split()], cwd=folder, check=True)
        example = re.search("```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
        example = example.replace("443", f"127.0.0.1:{port}").replace(":8000;", f":{service.port};")
        (folder / "nginx.conf").write_text(FRAME.replace("EXAMPLE", example.replace("/etc/ssl/ratvec/", "")))
        command = [installed(program, "nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        service.servers.append(Server(command, folder / "nginx.log", "getrlimit").start())
        service.tls = ssl.create_default_context(cafile=folder / "certificate.pem")
        yield service


@contextmanager
def visitor(site, address="127.0.0.1"):
    url = site.environment["RATVEC_PUBLIC_URL"]
    transport = httpx.HTTPTransport(verify=site.tls, local_address=address)
    with httpx.Client(base_url=url, transport=transport, headers={"Origin": url}, timeout=60) as client:
        yield client


def sign_in(client, password, **headers):
    client.get("/account/sign-in/")
    form = {"username": "alice", "password": password, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    return client.post("/account/sign-in/", data=form, headers=headers)


def test_lock_out_follows_the_real_address_and_sign_in_works(site):
    with visitor(site) as guesser, visitor(site, "127.0.0.2") as owner:
        guesses = [sign_in(guesser, "guess", **{"X-Forwarded-For": f"127.0.1.{n}"}) for n in range(6)]
        assert [answer.status_code for answer in guesses] == [200] * 5 + [429]
        assert "Secure" in sign_in(owner, PASSWORD).headers["Set-Cookie"]
        assert owner.get("/account/").status_code == 200


def test_each_address_has_its_own_quota(site, proteins):
    statuses = []
    for address in ("127.0.0.3", "127.0.0.3", "127.0.0.4"):
        with visitor(site, address) as client:
            statuses.append(client.post("/api/v1/jobs/", files={"file": proteins(1)}).status_code)
    assert statuses == [202, 429, 202]


def test_a_refusal_comes_before_the_upload(site):
    plain = socket.create_connection(("127.0.0.1", site.proxy_port), 60)
    with site.tls.wrap_socket(plain, server_hostname="127.0.0.1") as client:
        client.sendall(
            b"POST /api/v1/jobs/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 3000000000\r\n\r\n"
        )
        assert client.recv(12) == b"HTTP/1.1 413"
    with visitor(site) as client:  # Also to one that sends it all the same.
        answer = client.post("/api/v1/jobs/", files={"file": bytes(30_000_000)}, auth=("wrong", "kind"))
        assert answer.status_code == 401


def test_no_log_has_a_jobs_address_when_the_service_is_down(site, proteins):
    with visitor(site, "127.0.0.5") as client:
        job = client.post("/api/v1/jobs/", files={"file": proteins(1)}).json()
        site.web.kill()
        assert client.get(job["page"]).status_code == 502
    assert not any(job["id"] in log.read_text() for log in site.folder.glob("*.log"))

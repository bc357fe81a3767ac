"""Real, throwaway servers on loopback, for tests and benchmarks."""

import email.policy
import itertools
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement

RATVEC = [sys.executable, "-P", "-c", "import sys, ratvec_site.cli; sys.exit(ratvec_site.cli.main())"]
SETUPS = ("embedded", "postgres")


class MissingProgram(Exception):
    pass


def program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if not (path := shutil.which(name) or (debian and debian[-1])):
        raise MissingProgram(f"{name} is not installed")
    return str(path)


def clean_environment():
    """With none of the developer's settings, and no way to a publisher's server."""
    ours = ("RATVEC_", "DATABASE_URL", "CELERY_", "AWS_", "DJANGO_", "EMAIL_URL")
    nowhere = dict.fromkeys(("RATVEC_UNIPROT_URL", "RATVEC_PFAM_URL"), f"http://127.0.0.1:{free_port()}")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | nowhere


def _own_ports():
    """From blocks that this process holds by their first port, so that no other test run takes the same.

    They lie below those that the system hands to outgoing connections, and so stay free over a restart.
    """
    with ExitStack() as held:
        for first in range(10_000, 32_000, 200):
            with suppress(OSError):
                held.enter_context(socket.socket()).bind(("127.0.0.1", first))
                yield from range(first + 1, first + 200)


_ports = _own_ports()


def free_port():
    for port in _ports:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def until(condition, seconds=90):
    """Wait for the condition to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing came of {condition} in {seconds} s")
        time.sleep(0.05)
    return outcome


class Server:
    """A command in a process group of its own. It can be started again after it has been stopped."""

    def __init__(self, command, log, ready, **options):
        self.command, self.log, self.ready, self.options = list(map(str, command)), log, ready, options
        self.process = None

    def launch(self):
        with self.log.open("a") as log:
            self._log_start = log.tell()
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(self.command, start_new_session=True, **streams, **self.options)
        return self

    def wait(self):
        def is_ready():
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.command} ended:\n{self.log.read_text()}")
            said = self.log.read_bytes()[self._log_start :].decode(errors="replace")
            if said.count("Traceback") > 2:  # Its parts would be started again for ever.
                raise RuntimeError(f"{self.command} keeps failing:\n{said}")
            return self.ready in said

        until(is_ready, 600)
        return self

    def start(self):
        return self.launch().wait()

    def signal(self, number):
        """To every process of the group, as a terminal or a failing machine would."""
        os.killpg(self.process.pid, number)

    def kill(self):
        if self.process and self.process.returncode is None:
            self.signal(signal.SIGKILL)
            self.process.wait()

    def pids(self):
        listing = subprocess.check_output(["ps", "-A", "-o", "pid=,pgid=,stat="], text=True).splitlines()
        rows = map(str.split, listing)
        return [int(pid) for pid, group, state in rows if int(group) == self.process.pid and state[0] != "Z"]


class Redis(Server):
    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
        super().__init__(command, folder / "redis.log", "Ready to accept", cwd=folder)


class Postgres(Server):
    def __init__(self, *settings):
        initdb, self.port, self._names = program("initdb"), free_port(), itertools.count()
        self.folder = Path(tempfile.mkdtemp(prefix="ratvec-postgres-"))
        options = {"cwd": self.folder, "env": os.environ | {"LC_ALL": "C"}}
        if os.getuid() == 0:  # It refuses to run as root.
            shutil.chown(self.folder, "postgres")
            options["user"] = "postgres"
        arguments = ["--no-sync", "--auth=trust", "--username=ratvec", "--encoding=UTF8", "data"]
        subprocess.run([initdb, *arguments], check=True, capture_output=True, **options)
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", *settings]
        super().__init__(command, self.folder / "log", "ready to accept connections", **options)

    def new_database(self, copy_of="/template1"):
        import psycopg

        server, name = f"postgresql://ratvec@127.0.0.1:{self.port}", f"ratvec{next(self._names)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of.rpartition('/')[2]}")
            connection.execute("CHECKPOINT")  # Or a crash could set the copied sequences back.
        return f"{server}/{name}"

    def kill(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)  # Ends its backends too, with no checkpoint.
            self.process.wait()

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder)


class S3(Server):
    """SeaweedFS, with made-up credentials."""

    KEY, SECRET = "test-key", "test-secret"

    def __init__(self, folder):
        credentials = [{"accessKey": self.KEY, "secretKey": self.SECRET}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = itertools.product(("master", "volume", "filer", "s3"), ("port", "port.grpc"))
        ports = {f"{part}.{kind}": free_port() for part, kind in parts}
        self.url = f"http://127.0.0.1:{ports['s3.port']}"
        command = [program("weed"), "server", "-ip=127.0.0.1", "-dir=.", "-s3", "-s3.config=s3.json"]
        command += ["-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64"]
        command += ["-volume.max=50", "-s3.port.iceberg=0"]
        command += [f"-{part}.localSocket={part}.sock" for part in ("filer", "s3")]
        command += [f"-{name}={port}" for name, port in ports.items()]
        super().__init__(command, folder / "s3.log", "Start Seaweed S3", cwd=folder, env=clean_environment())

    def client(self):
        import boto3

        keys = {"aws_access_key_id": self.KEY, "aws_secret_access_key": self.SECRET}
        return boto3.client("s3", endpoint_url=self.url, region_name="us-east-1", **keys)

    def new_bucket(self, name):
        """The settings that point a service at it."""
        self.client().create_bucket(Bucket=name)
        return {
            "RATVEC_S3_BUCKET": name,
            "RATVEC_S3_ENDPOINT": self.url,
            "AWS_ACCESS_KEY_ID": self.KEY,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


class Service:
    """An installation in `folder`, and a client of it. `variables` are its settings."""

    def __init__(self, folder, **variables):
        self.folder, self.data, self.port = folder, folder / "data", free_port()
        folder.mkdir(parents=True, exist_ok=True)
        self.environment = clean_environment() | {"RATVEC_DATA_DIR": str(self.data)} | variables
        self.url = f"http://127.0.0.1:{self.port}"
        limits = httpx.Limits(max_keepalive_connections=0)  # So that it outlives a restart.
        self.http = httpx.Client(base_url=self.url, timeout=300, trust_env=False, limits=limits)
        self.servers = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.http.close()
        for server in self.servers:
            server.kill()

    def run(self, *arguments, check=True, **options):
        """A `ratvec` command, to its end."""
        return self._run([*RATVEC, *map(str, arguments)], check, **options)

    def python(self, code):
        """Run code with the service's Django set up, and return what it prints."""
        setup = "import ratvec_site.bootstrap as bootstrap; bootstrap.setup(migrate=False)\n"
        return self._run([sys.executable, "-P", "-c", setup + code], check=True).stdout.strip()

    def _run(self, command, check, **options):
        ran = subprocess.run(command, env=self.environment, capture_output=True, text=True, **options)
        if check and ran.returncode:
            raise RuntimeError(ran.stderr)
        return ran

    def add_model(self, path, name="small"):
        self.run("models", "import", path, "--name", name, "--default")
        return self

    def sign_in(self, name):
        """From now on the client is this new user."""
        token = self.python(
            "from django.contrib.auth.models import User; from ratvec_site.accounts import tokens\n"
            f"print(tokens.create(User.objects.create_user({name!r}), 'test')[1])"
        )
        self.http.headers["Authorization"] = f"Bearer {token}"

    def server(self, *arguments, **variables):
        log = self.folder / f"{arguments[0]}-{len(self.servers)}.log"
        self.servers.append(Server([*RATVEC, *arguments], log, "is ready", env=self.environment | variables))
        return self.servers[-1]

    def serve(self, *options):
        return self.server("serve", "--port", self.port, *options)

    def worker(self, processes=2, **variables):
        return self.server("worker", "--processes", processes, **variables)

    def logs(self):
        return "".join(server.log.read_text() for server in self.servers if server.process)

    def submit(self, fasta, **fields):
        """The job's path in the API. Give one file, or a dict of them by name."""
        files = fasta if isinstance(fasta, dict) else {"proteins.fasta": fasta}
        response = self.http.post(
            "/api/v1/jobs/", files=[("file", file) for file in files.items()], data=fields
        )
        if response.status_code != 202:
            raise RuntimeError(f"{response.status_code} {response.text}")
        return response.headers["Location"]

    @contextmanager
    def stalled(self, uploads=0, downloads=0, path=""):
        """Clients that stop in the middle of an upload, or of downloading `path`. Yields their sockets."""
        upload = (
            "POST /api/v1/jobs/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10000000\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
            '--b\r\nContent-Disposition: form-data; name="file"; filename="a.faa"\r\n\r\n>a\nMKV'
        )
        download = f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        with ExitStack() as stack:
            clients = []
            for request in [upload] * uploads + [download] * downloads:
                clients.append(client := stack.enter_context(socket.socket()))
                client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                client.settimeout(90)
                client.connect(("127.0.0.1", self.port))
                client.sendall(request.encode())
            yield clients

    def state(self, job, wait=0):
        return self.http.get(job, params={"wait": wait}).raise_for_status().json()

    def wait(self, job, seconds=90):
        def ended():
            state = self.state(job, wait=10)
            return state["status"] not in ("queued", "running") and state

        return until(ended, seconds)

    def results(self, job, format="tsv", seconds=90):
        if (state := self.wait(job, seconds))["status"] != "finished":
            raise RuntimeError(state)
        return self.http.get(f"{job}results.{format}").raise_for_status().content


@contextmanager
def throwaway(setup, **variables):
    """An empty installation on one of the SETUPS, with servers of its own."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ratvec-")))
        if setup == "postgres":
            stack.callback((postgres := Postgres()).remove)
            stack.callback((redis := Redis(folder)).kill)
            variables["DATABASE_URL"] = postgres.start().new_database()
            variables["CELERY_BROKER_URL"] = redis.start().url
        yield stack.enter_context(Service(folder, **variables))


def contig(proteins, name="contig"):
    """FASTA of a stretch of DNA with a gene for each protein, every third on the other strand."""
    chance, codons, genes = random.Random(name), defaultdict(list), []
    for codon, residue in standard_dna_table.forward_table.items():
        codons[residue].append(codon)
    for number, protein in enumerate(proteins):
        coding = "".join(chance.choice(codons[residue] or ["GCT"]) for residue in protein[1:])
        gene = f"TAATTAATTAAAGGAGGTTTTATCATG{coding}TAATTAATTAA{''.join(chance.choices('ACGT', k=60))}"
        genes.append(reverse_complement(gene) if number % 3 == 2 else gene)
    return f">{name}\n{''.join(genes)}\n".encode()


class Smtp:
    """A mail server that keeps what it gets, as (recipients, message), or answers with `refusal`."""

    def __init__(self):
        self.port, self.received, self.refusal = free_port(), [], None

    def __enter__(self):
        from aiosmtpd.controller import Controller

        self._controller = Controller(self, "127.0.0.1", self.port, ready_timeout=60)
        self._controller.start()
        return self

    def __exit__(self, *error):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.refusal or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.received.append((envelope.rcpt_tos, message))
        return "250 OK"

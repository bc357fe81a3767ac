"""Time a throwaway service beside `ratvec classify`: python -m benchmarks.service DATA MODEL [PART ...]

latency     one protein from POST to result, on an idle service and beside a large job
throughput  a job from upload to download, against `ratvec classify`
pages       each page, endpoint and download format, for jobs of 1, 5,000 and --large proteins
workers     one and two workers of one process each
genomes     a job of several assemblies, and one of --samples small files, against `ratvec classify`
stalls      probes and pages beside stalled uploads and downloads, and beside many uploads at once
database    what the database spends on a chunk, and so how many processes it can feed
"""

import argparse
import random
import select
import socket
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.datasets import write_mixture
from classifier.output.formats import FORMATS
from tests.services import SETUPS, Server, Service, throwaway, until

HOUR = 3600

# Workers' own code with the classifier's answer given, so that only queries are timed.
DATABASE_PROBE = """
import io, time
from django.db import connection
from classifier.methods.classifying import classify_batch
from ratvec_site.accounts.callers import Caller
from ratvec_site.jobs import queue, reading, submission

reading.CHUNK_RESIDUES = 1
for number in range(10):
    job = submission.submit(Caller(address=str(number)), [io.BytesIO(b">p\\nMKVLAAGIEELK\\n" * 50)])
results = classify_batch(job.open_model(), reading.read_chunk(job.chunks.first()))
spent = []

def timed(function):
    def call(*arguments):
        start = time.perf_counter()
        try:
            return function(*arguments)
        finally:
            spent.append(time.perf_counter() - start)
    return call

connection._commit = timed(connection._commit)
with connection.execute_wrapper(timed(lambda execute, *query: execute(*query))):
    for _ in range(400):
        queue.store(queue.claim(), results)
print(len(spent) / 400, sum(spent) / 400)
"""


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    outcome = action(*arguments)
    return time.perf_counter() - start, outcome


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))


def megabytes(server: Server) -> int:
    """Of all its processes, with shared pages counted once and the mapped model left out."""
    total = 0
    for pid in server.pids():
        with suppress(OSError, IndexError):
            total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss_Anon:")[1].split()[0])
    return total // 1024


def has_answer(client: socket.socket) -> bool:
    (poll := select.poll()).register(client, select.POLLIN)
    return bool(poll.poll(0))


class Benchmark:
    def __init__(self, args: argparse.Namespace, service: Service, scratch: Path) -> None:
        self.args, self.service = args, service
        self.fasta = cache(lambda count: write_mixture(args.data, count, scratch / f"{count}.fasta"))
        self.singles = [b">" + entry for entry in self.fasta(20).read_bytes().split(b">")[1:]]
        self.large_job = ""

    def submit(self, count: int) -> str:
        with self.fasta(count).open("rb") as file:
            return self.service.submit({self.fasta(count).name: file})

    def one_protein(self, fasta: bytes) -> float:
        return timed(lambda: self.service.results(self.service.submit(fasta)))[0]

    @contextmanager
    def running(self, workers: int = 1, processes: int | None = None) -> Iterator[None]:
        """Workers that have each opened the model."""
        options = ["--processes", processes] if processes else []
        servers = [self.service.server("worker", *options).start() for _ in range(workers)]
        self.service.results(self.submit(5000))
        yield
        for server in servers:
            server.process.terminate()
            server.process.wait()

    def latency(self) -> None:
        table("One protein, POST to result", "median (s)", "slowest (s)")
        with self.running():
            times = [self.one_protein(fasta) for fasta in self.singles]
            row("idle service", statistics.median(times), max(times))
            self.large_job = self.submit(self.args.large)
            until(lambda: self.service.state(self.large_job)["done"])
            times = []
            for fasta in self.singles:
                if self.service.state(self.large_job)["status"] == "running":
                    times.append(self.one_protein(fasta))
            if times:
                row(
                    f"beside {self.args.large:,} proteins ({len(times)} tries)",
                    statistics.median(times),
                    max(times),
                )
            if "pages" not in self.args.parts:
                self.service.http.delete(self.large_job)

    def throughput(self) -> None:
        count, service = self.args.proteins, self.service
        out = self.fasta(count).with_suffix(".tsv")
        local = timed(service.run, "classify", self.fasta(count), "-m", self.args.model, "-o", out)[0]
        with self.running():
            upload, job = timed(self.submit, count)
            work = timed(service.wait, job, HOUR)[0]
            download, result = timed(service.results, job)
        whole = upload + work + download
        table("Proteins", "upload (s)", "work", "download", "all", "ratvec classify", "ratio", "same bytes")
        row(f"{count:,}", upload, work, download, whole, local, whole / local, result == out.read_bytes())

    def pages(self) -> None:
        with self.running():
            jobs = {count: self.submit(count) for count in (1, 5000)}
            jobs[self.args.large] = self.large_job or self.submit(self.args.large)
            for job in jobs.values():
                self.service.wait(job, HOUR)
        table("Slowest of three calls (s)", *(f"{count:,} proteins" for count in jobs))
        calls = [self._calls(job, count) for count, job in jobs.items()]
        for name in calls[0]:
            row(name, *(max(timed(self._get, paths[name])[0] for _ in range(3)) for paths in calls))
        table("Download (s)", *(f"{count:,} proteins" for count in jobs))
        for format in self.args.formats:
            row(format, *(timed(self._get, f"{job}results.{format}")[0] for job in jobs.values()))

    def _calls(self, job: str, count: int) -> dict[str, str]:
        page = job.removeprefix("/api/v1")
        families = self.service.http.get(f"{job}families/").json()["results"]
        queries = {
            "first page": "",
            "last page": "sort=record",
            "by confidence": "sort=-confidence",
            "by id": "sort=id",
            "by family": "sort=family",
            "assigned, by E-value": "status=assigned&min_confidence=0.5&sort=evalue",
            "largest family": f"family={families[0]['family'] if families else ''}&sort=length",
            "search, rare": "search=p4321",
            "search, every row": "search=p&sort=-identity",
            "search, two words": "search=kinase+p1&status=assigned&sort=distance",
        }
        calls = {
            path: path for path in ("/", "/jobs/", "/models/", "/models/benchmark/1/", "/api/v1/models/")
        }
        calls |= {path: path for path in ("/api/v1/schema/", "/healthz", "/readyz", "/metrics")}
        calls |= {"API: job": job, "API: families": f"{job}families/"}
        calls |= {"API: protein": f"{job}predictions/{count}/", "Page: protein": f"{page}proteins/{count}/"}
        for name, query in queries.items():
            # Half-way down is the worst place for an index, from either end.
            pages = -(-self.service.http.get(f"{job}predictions/?{query}").json()["count"] // 100)
            number = max({"first page": 1, "last page": pages}.get(name, pages // 2), 1)
            calls[f"API: {name}"] = f"{job}predictions/?{query}&page={number}"
            calls[f"Page: {name}"] = f"{page}?{query}&page={2 * number - 1}"
        return calls

    def _get(self, path: str) -> None:
        with self.service.http.stream("GET", path) as response:
            if path != "/readyz":  # No worker runs just then.
                response.raise_for_status()
            for _ in response.iter_raw():
                pass

    def workers(self) -> None:
        count = self.args.proteins // 2
        table("Workers of one process", f"{count:,} proteins (s)", "proteins a second")
        for workers in (1, 2):
            with self.running(workers, processes=1):
                seconds = timed(self.service.wait, self.submit(count), HOUR)[0]
            row(workers, seconds, round(count / seconds))

    def genomes(self) -> None:
        entries, folder = self.fasta(5000).read_bytes().split(b">")[1:], self.service.folder / "samples"
        folder.mkdir()
        for number in range(self.args.samples):
            chosen = random.Random(number).sample(entries, 100)
            (folder / f"{number:04}.faa").write_bytes(b">" + b">".join(chosen))
        table(
            *("Files", "proteins", "upload (s)", "work", "ratvec classify", "same bytes"),
            *("slowest page (s)", "one protein meanwhile (s)", "most memory (MB)"),
        )
        for paths in filter(None, (self.args.genomes, sorted(folder.iterdir()))):
            out = self.service.folder / "out.tsv"
            local = timed(self.service.run, "classify", *paths, "-m", self.args.model, "-o", out)[0]
            with self.running():
                upload, job = timed(self.service.submit, {path.name: path.read_bytes() for path in paths})
                start, waits, memory = time.perf_counter(), [0.0], [0]
                while (state := self.service.state(job, wait=3))["status"] in ("queued", "running"):
                    waits.append(self.one_protein(self.singles[0]))
                    memory.append(sum(map(megabytes, self.service.servers)))
                work = time.perf_counter() - start
            page = job.removeprefix("/api/v1")
            slowest = max(
                timed(self._get, path)[0] for path in (page, f"{page}comparison/", f"{job}comparison/")
            )
            same = self.service.results(job) == out.read_bytes()
            row(
                len(paths), f"{state['total']:,}", upload, work, local, same, slowest, max(waits), max(memory)
            )

    def stalls(self) -> None:
        service = self.service
        with self.running():
            service.wait(job := self.submit(25_000), HOUR)
        page = job.removeprefix("/api/v1")
        paths = ["/healthz", "/readyz", "/", "/jobs/", page, f"{page}proteins/1/", f"{job}predictions/"]

        def probe(name: str, going: Callable[[], bool]) -> None:
            times: list[float] = []
            while not times or going():
                times += [timed(self._get, path)[0] for path in paths]
            row(name, len(times), statistics.median(times), max(times), megabytes(service.servers[0]))

        for path in paths * 4:  # Each process has then compiled its templates.
            self._get(path)
        table("Probes and pages beside", "calls", "median (s)", "slowest (s)", "web tier (MB)")
        probe("nothing", lambda: False)
        for format in ("tsv", "jsonl"):
            with service.stalled(200, 200, f"{job}results.{format}") as clients:
                both = f"200 uploads and 200 `{format}` downloads"
                probe(f"{both}, starting", lambda: not all(map(has_answer, clients[200:])))
                end = time.monotonic() + 3
                probe(f"{both}, stalled", lambda end=end: time.monotonic() < end)
        with ThreadPoolExecutor(100) as pool:
            uploads = [pool.submit(self.submit, 25_000) for _ in range(100)]
            size = self.fasta(25_000).stat().st_size / 1e6
            probe(f"100 uploads of {size:.0f} MB at once", lambda: not all(each.done() for each in uploads))
        for upload in uploads:
            service.http.delete(upload.result())

    def database(self) -> None:
        statements, seconds = map(float, self.service.python(DATABASE_PROBE).split())
        table("Statements a chunk", "their time, commits included (ms)", "chunks a second, one at a time")
        row(round(statements), 1000 * seconds, round(1 / seconds))


def main() -> None:
    # `pages` reuses the job of `latency`.
    parts = ["throughput", "workers", "latency", "pages", "genomes", "stalls", "database"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, metavar="PART")
    parser.add_argument("--setup", choices=SETUPS, default="embedded")
    parser.add_argument("--proteins", type=int, default=100_000, help="for throughput; half for workers")
    parser.add_argument("--large", type=int, default=1_000_000, help="for latency and pages")
    parser.add_argument("--genomes", type=Path, nargs="*", default=[], help="assemblies, for genomes")
    parser.add_argument("--samples", type=int, default=1000, help="of 100 proteins each, for genomes")
    parser.add_argument("--formats", nargs="*", choices=FORMATS, default=list(FORMATS), help="to download")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with throwaway(args.setup) as service, tempfile.TemporaryDirectory() as scratch:
        service.add_model(args.model, "benchmark").serve("--no-worker").start()
        benchmark = Benchmark(args, service, Path(scratch))
        print(f"Set-up: {args.setup}")
        for part in parts:
            if part in args.parts:
                getattr(benchmark, part)()


if __name__ == "__main__":
    main()

"""Many clients at once on a throwaway service: python -m benchmarks.load DATA MODEL

Jobs are of mixed sizes. Some are compressed, refused, sent twice, cancelled or deleted, and some have
several samples or contigs. A job is lost unless it ends with exactly the rows that `ratvec classify`
gives. Memory is read from /proc.
"""

import argparse
import gzip
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import httpx

from benchmarks.datasets import write_mixture
from benchmarks.service import megabytes, row, table
from tests.services import SETUPS, Service, contig, throwaway

SIZES = {1: 50, 10: 30, 100: 17, 1000: 2.5, 5000: 0.5}  # Proteins, and percent of the jobs.
KINDS = {"plain": 52, "compressed": 10, "twice": 10, "refused": 5, "cancelled": 5, "deleted": 5}
KINDS |= {"samples": 8, "contigs": 5}
ASSEMBLIES, GENES = 5, 30


class Load:
    def __init__(self, service: Service, data: Path, model: Path) -> None:
        self.service = service
        fasta = write_mixture(data, 2 * max(SIZES), service.folder / "pool.fasta")
        self.entries = [b">" + entry for entry in fasta.read_bytes().split(b">")[1:]]
        self.rows = unnumbered(service.run("classify", fasta, "-m", model).stdout)
        proteins = ["".join(entry.decode().splitlines()[1:]) for entry in self.entries[: ASSEMBLIES * GENES]]
        self.assemblies = []
        for number in range(ASSEMBLIES):
            (path := service.folder / f"{number}.fna").write_bytes(contig(proteins[number::ASSEMBLIES]))
            rows = unnumbered(service.run("classify", path, "-m", model).stdout)
            self.assemblies.append(((path.name, path.read_bytes()), rows))
        self.statuses: list[int] = []

    def call(self, method: str, path: str, **options: Any) -> httpx.Response:
        response = self.service.http.request(method, path, **options)
        self.statuses.append(response.status_code)
        return response

    def client(self, seed: int) -> bool:
        """Whether its job ended as it should."""
        try:
            return self._job(seed)
        except (httpx.HTTPError, KeyError, ValueError) as error:
            print(f"Job {seed}: {error!r}", file=sys.stderr)
            return False

    def _job(self, seed: int) -> bool:
        chance = random.Random(seed)
        size, kind = (chance.choices(list(mix), list(mix.values()))[0] for mix in (SIZES, KINDS))
        chosen = slice(start := chance.randrange(max(SIZES)), start + size)
        fasta = b"".join(self.entries[chosen])
        if kind in ("compressed", "refused"):
            fasta = gzip.compress(fasta, 1)[: -10 if kind == "refused" else None]
        files, rows = [("pool.fasta", fasta)], self.rows[chosen]
        if kind == "samples":
            files += [("empty.faa", b""), ("again.faa", fasta)]
            rows += [each.replace("\tpool\t", "\tagain\t") for each in rows]
        if kind == "contigs":
            for file, genes in chance.sample(self.assemblies, 2):
                files.append(file)
                rows += genes
        upload = {"files": [("file", file) for file in files], "headers": {"Idempotency-Key": str(seed)}}
        answer = self.call("POST", "/api/v1/jobs/", **upload)
        if kind == "refused":
            return answer.status_code == 422
        job = answer.headers["Location"]
        if kind == "twice" and self.call("POST", "/api/v1/jobs/", **upload).headers["Location"] != job:
            return False
        if kind == "deleted":
            return [self.call(method, job).status_code for method in ("DELETE", "GET")] == [204, 404]
        if kind == "cancelled" and self.call("POST", f"{job}cancel/").is_success:
            return self.call("GET", job).json()["status"] == "cancelled"
        deadline = time.monotonic() + 300
        while self.call("GET", f"{job}?wait=30").json()["status"] in ("queued", "running"):
            if time.monotonic() > deadline:
                return False
        self.call("GET", chance.choice([f"{job}predictions/?sort=-confidence", job.removeprefix("/api/v1")]))
        return unnumbered(self.call("GET", f"{job}results.tsv").text) == rows


def unnumbered(tsv: str) -> list[str]:
    return [line.partition("\t")[2] for line in tsv.splitlines()[1:]]


def run(setup: str, args: argparse.Namespace) -> bool:
    with throwaway(setup) as service:
        server = service.add_model(args.model).serve().start()
        load = Load(service, args.data, args.model)
        outcomes: Counter[bool] = Counter()
        memory, start = [megabytes(server)], time.perf_counter()
        with ThreadPoolExecutor(args.clients) as clients:
            jobs = [clients.submit(load.client, seed) for seed in range(args.jobs)]
            for done, job in enumerate(as_completed(jobs), 1):
                outcomes[job.result()] += 1
                if done % max(args.jobs // 10, 1) == 0:
                    memory.append(megabytes(server))
        seconds = time.perf_counter() - start
        failures = sum(status >= 500 for status in load.statuses)
        lost = outcomes[False]
        row(
            setup,
            args.clients,
            args.jobs,
            len(load.statuses),
            failures,
            lost,
            round(seconds),
            " ".join(map(str, memory)),
        )
        if failures or lost:
            print(
                *(line for line in service.logs().splitlines() if " INFO " not in line),
                sep="\n",
                file=sys.stderr,
            )
        return not (failures or lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--setup", choices=SETUPS, nargs="+", default=SETUPS)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--jobs", type=int, default=1000)
    args = parser.parse_args()
    table(
        "Set-up", "clients", "jobs", "requests", "5xx", "lost", "seconds", "MB at the start and at each tenth"
    )
    passed = [run(setup, args) for setup in args.setup]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

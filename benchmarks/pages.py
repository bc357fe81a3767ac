"""Time the pages of a job with many samples: python -m benchmarks.pages MODEL PROTEINS [--samples N]

Each sample is one of a few random draws from the proteins. Each draw is classified once, and all else is
the service's own work, in this process.
"""

import argparse
import io
import os
import random
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from classifier.methods.classifying import classify_batch
from classifier.reading.fasta import read_fasta
from ratvec_site import bootstrap

DRAWS = 25


def samples(path: Path, count: int, size: int) -> list[io.BytesIO]:
    with path.open("rb") as file:
        entries = [f">{r.id} {r.description}\n{r.sequence}\n".encode() for r in read_fasta(file)]
    draws = [b"".join(random.Random(seed).sample(entries, size)) for seed in range(DRAWS)]
    files = [io.BytesIO(draws[number % DRAWS]) for number in range(count)]
    for number, file in enumerate(files):
        file.name = f"sample_{number}.faa"
    return files


def finished_job(model: Path, files: list[io.BytesIO]) -> str:
    from ratvec_site.accounts.callers import Caller
    from ratvec_site.catalogue import versions
    from ratvec_site.jobs import submission
    from worker import tasks

    known = {}

    def classify_once(model, records, options):
        if (key := hash(tuple(record.sequence for record in records))) not in known:
            known[key] = classify_batch(model, records, options)
        return replace(known[key], records=records)

    versions.register(model, "model", default=True)
    job = submission.submit(Caller(), files)
    with patch.object(tasks, "classify_batch", classify_once):
        while (start := time.process_time(), tasks.run_next())[1]:
            last = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"Joining the tables: {last:.1f} CPU s. Peak memory so far: {peak:.1f} GB.\n")
    return job.get_absolute_url()


def main(model: Path, files: list[io.BytesIO]) -> None:
    from django.test import Client

    job, client = finished_job(model, files), Client(SERVER_NAME="localhost")
    groups = "groups=" + "".join("ab"[number % DRAWS % 2] for number in range(len(files)))
    pages = {
        "first page": "",
        "last page, by id": "?sort=id&page=1000000",
        "search, by family": "?search=abc+transporter&sort=family",
        "search with no match": "?search=qqqq",
        "one cell's proteins": "?sample=sample_1&family=PF00005",
        "a protein in a sorted table": "proteins/2/?sort=-confidence",
        "all families": "all/family/",
        "comparison": "comparison/",
        "comparison of two groups": f"comparison/?{groups}",
        "heat map as SVG": "comparison/heat-map.svg",
        "tsv download": "results.tsv",
        "jsonl download": "results.jsonl",
    }
    print("| Page | first call (s) | later calls (s) | their CPU (s) | MB |\n|---|---|---|---|---|")
    for name, address in pages.items():
        times = []
        for _ in range(2 if "download" in name else 3):
            wall, cpu = time.perf_counter(), time.process_time()
            response = client.get(job + address)
            size = sum(map(len, response))
            assert response.status_code == 200, name
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
        wall, cpu = max(times[1:])
        print(f"| {name} | {times[0][0]:.2f} | {wall:.2f} | {cpu:.2f} | {size / 1e6:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("proteins", type=Path)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--size", type=int, default=1000, help="proteins in each")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RATVEC_DATA_DIR"] = folder
        bootstrap.setup()
        main(args.model, samples(args.proteins, args.samples, args.size))

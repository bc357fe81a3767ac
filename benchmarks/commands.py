"""Time each command and library entry, as a whole process: python -m benchmarks.commands DATA MODEL"""

import argparse
import os
import sys
import time
from functools import cache
from pathlib import Path

from benchmarks import datasets
from benchmarks.programs import RATVEC, run
from benchmarks.service import row, table
from classifier.output.formats import FORMATS
from tests.services import throwaway

LIBRARY = Path(__file__).parent.parent / "examples" / "proteins.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--counts", type=int, nargs="+", default=[1, 5000, 500_000])
    args = parser.parse_args()
    with throwaway("embedded") as service:
        folder, out = service.folder, service.folder / "out"
        os.environ["RATVEC_DATA_DIR"] = str(service.data)
        fasta = cache(lambda count: datasets.write_mixture(args.data, count, folder / f"{count}.fasta"))

        def once(name: str, *arguments: object) -> None:
            row(name, run(RATVEC, *arguments).seconds)

        def on_each(name: str, before: list[object], *after: object) -> None:
            row(name, *(run(*before, fasta(count), *after).seconds for count in args.counts))

        table("Command", "seconds")
        once("--help", "--help")
        once("classify, building the starter model first", "classify", fasta(1))
        once("classify, with the starter model", "classify", fasta(1))
        service.run("models", "list")  # Creates the database.
        once("models import", "models", "import", args.model, "--name", "benchmark", "--default")
        once("models list", "models", "list")
        once("models export", "models", "export", "benchmark", "-o", folder / "model.zip")
        once("classify, with an exported model", "classify", fasta(1), "-m", folder / "model.zip")
        reference = datasets.read(args.data / "swissprot/reference.fasta.xz")
        for count in (20, 5000):
            labelled = datasets.write(
                reference[:: len(reference) // count][:count], folder / "labelled.fasta"
            )
            once(f"build, {count:,} proteins", "build", labelled, "-o", folder / f"model-{count}")
            once(f"evaluate, {count:,} proteins", "evaluate", labelled)
        start = time.perf_counter()
        server = service.serve().start()
        row("serve, until ready", time.perf_counter() - start)

        table("Seconds", *(f"{count:,} proteins" for count in args.counts))
        on_each("submit", [RATVEC, "submit"], "--server", service.url, "-o", out)
        server.process.terminate()
        server.process.wait()
        classify = [RATVEC, "classify", "-m", args.model, "-o", out]
        for format in FORMATS:
            on_each(f"classify --format {format}", classify, "--format", format)
        on_each("classify_records, with Biopython", [sys.executable, LIBRARY], args.model)
        on_each("classify --sensitive", classify, "--sensitive")


if __name__ == "__main__":
    main()

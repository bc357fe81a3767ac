"""Time genomes from contigs to a table, beside plain Pyrodigal: python -m benchmarks.genomes MODEL"""

import argparse
import gzip
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.programs import RATVEC, THREADS, run
from benchmarks.service import row, table

EXAMPLES = Path("/usr/share/doc/ragout/examples")  # Debian's ragout-examples.
PLAIN = """
import gzip, sys, pyrodigal
from concurrent.futures import ThreadPoolExecutor
from Bio.SeqIO.FastaIO import SimpleFastaParser

def call(path, each=map):
    contigs = [bases for _, bases in SimpleFastaParser(gzip.open(path, "rt"))]
    finder = pyrodigal.GeneFinder(meta=mode == "meta", mask=True)
    if mode == "single":
        finder.train(*contigs)
    find = lambda run: [gene.translate(include_stop=False) for one in run for gene in finder.find_genes(one)]
    return sum(each(find, [contigs[n : n + 10_000] for n in range(0, len(contigs), 10_000)]), [])

mode, threads, out, *paths = sys.argv[1:]
with ThreadPoolExecutor(int(threads)) as pool, open(out, "w") as file:
    for proteins in pool.map(call, paths) if len(paths) > 1 else [call(paths[0], pool.map)]:
        file.writelines(f">gene\\n{protein}\\n" for protein in proteins)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--samples", type=int, nargs="*", default=[100, 1000], help="of 150 kb each")
    parser.add_argument("--contigs", type=int, default=1_000_000, help="of 150 bases each")
    args = parser.parse_args()
    ten = sorted(path for name in ("H.Pylori", "S.Aureus") for path in EXAMPLES.glob(f"{name}/references/*"))
    bases, chance = "".join(map(_bases, ten)), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def pieces(name: str, count: int, length: int) -> Path:
            starts = (chance.randrange(len(bases) - length) for _ in range(count))
            with gzip.open(folder / f"{name}.fna.gz", "wt", 1) as file:
                file.writelines(f">c{n}\n{bases[start : start + length]}\n" for n, start in enumerate(starts))
            return folder / f"{name}.fna.gz"

        def compare(name: str, mode: str, paths: list[Path]) -> None:
            classify = RATVEC, "classify", "-m", args.model, "--threads", THREADS, "-o", folder / "out.tsv"
            calling = run(sys.executable, "-c", PLAIN, mode, THREADS, folder / "plain.faa", *paths)
            classifying = run(*classify, folder / "plain.faa", "--input-type", "proteins")
            whole = run(*classify, *paths, "-o", folder / "ours.faa")
            ours, plain = (_proteins(folder / f"{each}.faa") for each in ("ours", "plain"))
            row(
                name,
                calling.seconds,
                classifying.seconds,
                whole.seconds,
                whole.megabytes,
                f"{len(ours & plain) / len(ours | plain):.2%}",
            )

        table("Input", "Pyrodigal, s", "its proteins classified, s", "both at once, s", "MB", "same proteins")
        compare("10 genomes", "single", ten)
        compare("one contig of 15 Mb", "single", [pieces("long", 1, 15_000_000)])
        compare(f"{args.contigs:,} short contigs", "meta", [pieces("short", args.contigs, 150)])
        for count in args.samples:
            compare(f"{count:,} samples", "single", [pieces(f"s{n}", 1, 150_000) for n in range(count)])


def _bases(path: Path) -> str:
    return "".join(gzip.decompress(path.read_bytes()).decode().split("\n")[1:])


def _proteins(path: Path) -> set[str]:
    return set(path.read_text().split("\n")[1::2])


if __name__ == "__main__":
    main()

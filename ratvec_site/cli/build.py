"""`ratvec build`: make a model from labelled proteins."""

from __future__ import annotations

import gc
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ratvec_site.cli import options
from ratvec_site.cli.bars import progress_bar, say

if TYPE_CHECKING:
    from classifier.core.references import Reference


def register(subparsers: options.Subparsers) -> None:
    summary = "build a model from labelled proteins"
    parser = subparsers.add_parser("build", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="a new folder")
    options.add_reference(parser)
    parser.add_argument(
        "--families",
        type=Path,
        metavar="TABLE",
        help="columns family, name and optionally description, clan; or Pfam-A.clans.tsv.gz",
    )
    options.add_threads(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from classifier.model import store

    store.check_destination(args.output)
    reference = load_reference(args.references, args.labels, args.families)
    from classifier.methods.building import build
    from classifier.reading.labels import tidy_text

    source = {"name": tidy_text(", ".join(path.name for path in args.references))}
    with progress_bar() as progress:
        model = build(reference, method=args.method, source=source, threads=args.threads, progress=progress)
        model.save(args.output)
    for line in model.manifest["report"]:
        if line not in reference.report:
            say(line)
    held_out = model.manifest["held_out"]
    if held_out["accuracy"] is not None:
        say(f"Nearest family right: {held_out['accuracy']:.1%} of randomly held-out proteins.")
    say(f"Saved the model as {args.output}.")


def load_reference(paths: list[Path], labels: Path | None, families: Path | None = None) -> Reference:
    """Read it, and say what was found."""
    gc.set_threshold(200_000)  # Proteins are many objects and no cycles.
    from classifier.reading.references import read_reference

    reference = read_reference(paths, labels=labels, families=families)
    count = len({label.family for protein in reference.proteins for label in protein.labels})
    say(f"Proteins: {len(reference.proteins):,}. Families: {count:,}.")
    for line in reference.report:
        say(line)
    return reference

"""`ratvec build`: make a model from labelled proteins, profiles or another model."""

from __future__ import annotations

import gc
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ratvec_site.cli import options
from ratvec_site.cli.bars import progress_bar, say

if TYPE_CHECKING:
    from classifier.core.references import Reference


def register(subparsers: options.Subparsers) -> None:
    summary = "build a model from labelled proteins or profiles, or extend one"
    parser = subparsers.add_parser("build", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="a new folder")
    add_reference(parser)
    parser.set_defaults(run=run)


def add_reference(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        type=Path,
        nargs="+",
        metavar="SOURCE",
        help="FASTA with the family as each header's second word, a public database's files, a HMMER "
        "library, a table, a folder, or a model to extend; - is standard input",
    )
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="TABLE",
        help="columns id, family and optionally start, end, or another tool's result; "
        "replaces the headers' labels",
    )
    parser.add_argument(
        "--families",
        type=Path,
        metavar="TABLE",
        help="columns family and any of name, description, clan, parent; or Pfam-A.clans.tsv.gz, fam.tsv",
    )
    parser.add_argument(
        "--method",
        choices=("default", "paper"),
        default="default",
        help="'paper' is the published pipeline, unchanged",
    )
    options.add_threads(parser)
    layout = parser.add_argument_group("where the files do not tell")
    layout.add_argument("--id-column", default="", metavar="NAME", help="a name, or a number from 1")
    layout.add_argument(
        "--family-column", default="", metavar="NAME", help="the same; also a field of a database's headers"
    )
    layout.add_argument(
        "--header-pattern",
        default="",
        metavar="REGEX",
        help="with groups named id and family; other named groups become annotations",
    )
    layout.add_argument("--family-from-filename", action="store_true", help="each file is one family")
    layout.add_argument(
        "--family-separator", default="", metavar="MARKS", help="what joins families; ';' keeps other marks"
    )
    layout.add_argument("--sheet", default="", metavar="NAME", help="default: every sheet of a workbook")


def run(args: Namespace) -> None:
    from classifier.model import store

    store.check_destination(args.output)
    reference = load_reference(args)
    from classifier.methods.building import build
    from classifier.reading.choices import examples
    from classifier.reading.references.files import name_of

    source = {"name": examples(map(name_of, args.sources))}
    with progress_bar() as progress:
        model = build(reference, method=args.method, source=source, threads=args.threads, progress=progress)
        model.save(args.output)
    for line in model.manifest["report"]:
        if line not in reference.report:
            say(line)
    say(describe_figures(model.manifest["held_out"], ("accuracy", "recall", "precision")))
    say(f"Saved the model as {args.output}.")


def load_reference(args: Namespace) -> Reference:
    """Read it, and say what was found."""
    gc.set_threshold(200_000)  # Proteins are many objects and no cycles.
    from classifier.core.references import Layout
    from classifier.model.extending import read_sources

    layout = Layout(*(getattr(args, option) for option in Layout._fields))
    reference = read_sources(args.sources, labels=args.labels, families=args.families, layout=layout)
    families = {label.family for protein in reference.proteins for label in protein.labels}
    counts = {
        "Proteins": len(reference.proteins),
        "Families": len(families | {*reference.hmms}),
        "Profiles": len(reference.hmms),
    }
    say(" ".join(f"{name}: {count:,}." for name, count in counts.items() if count))
    for line in reference.report:
        say(line)
    return reference


def describe_figures(held_out: dict[str, Any], names: tuple[str, ...]) -> str:
    """Each with what it is of, and with its interval, since a small reference tests few proteins."""
    from classifier.model.held_out import FIGURES

    lines = []
    for name in names:
        figure, value, count = FIGURES[name], held_out[name], held_out["counts"][name]
        if value is None:
            continue
        mean = f"{value:.3f} on {count:,} {figure.of}"
        shown = describe_share(value, count, figure.of) if figure.is_share else mean
        lines.append(f"{figure.title} ({figure.meaning[0].lower()}{figure.meaning[1:]}): {shown}.")
    lines = lines or ["No figures of accuracy: they need labelled proteins with relatives to find."]
    return "\n".join(lines + [_describe_transfer(*pair) for pair in held_out.get("functions", {}).items()])


def _describe_transfer(kind: str, learnt: dict[str, Any]) -> str:
    what = {"product": "Products", "go": "GO terms", "ec": "EC numbers"}[kind]
    close = learnt["closeness"]
    when = (
        "an identical neighbour" if close == 1 else f"a neighbour with {close:.1%} of all residues identical"
    )
    if not learnt["count"]:
        return f"{what} are passed on from {when}; no held-out protein had one."
    right = describe_share(learnt["precision"], learnt["count"], "given to held-out proteins")
    return f"{what} are passed on from {when}. Right: {right}."


def describe_share(share: float, count: int, of: str) -> str:
    from classifier.model.held_out import interval

    low, high = interval(share, count)
    return f"{share:.1%} of {count:,} {of} (95% interval {100 * low:.1f}-{high:.1%})"

"""`ratvec evaluate`: measure a method on a labelled set."""

import json
from argparse import Namespace
from typing import Any

from classifier.errors import InputError
from ratvec_site.cli import options
from ratvec_site.cli.bars import progress_bar
from ratvec_site.cli.build import add_reference, describe_figures, describe_share, load_reference


def register(subparsers: options.Subparsers) -> None:
    summary = "measure a method on labelled proteins"
    parser = subparsers.add_parser("evaluate", help=summary, description=f"{summary.capitalize()}.")
    add_reference(parser)
    parser.add_argument(
        "--protocol",
        choices=("holdout", "paper"),
        default="holdout",
        help="'holdout' names the families of held-out proteins; 'paper' asks yes or no for each family",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    paper = parser.add_argument_group("with --protocol paper")
    paper.add_argument("--dimensions", type=_numbers, metavar="D,D,...", help="the sizes of vector to try")
    paper.add_argument(
        "--neighbours", type=_numbers, metavar="K,K,...", help="how many neighbours vote; default: 1"
    )
    paper.add_argument(
        "--similarity", choices=("common", "kondrak"), help="of --method paper; default: common"
    )
    paper.add_argument(
        "--ngram", type=options.positive, dest="n", metavar="N", help="of --method paper; default: 2"
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    sweep = {
        name: value
        for name in ("dimensions", "neighbours", "similarity", "n")
        if (value := getattr(args, name))
    }
    if sweep and args.protocol != "paper":
        raise InputError("--dimensions, --neighbours, --similarity and --ngram need --protocol paper.")
    if (args.similarity or args.n) and args.method != "paper":
        raise InputError("--similarity and --ngram need --method paper.")
    reference = load_reference(args)
    with progress_bar() as progress:
        if args.protocol == "paper":
            from classifier.evaluation.protocol import describe, paper_protocol

            result = paper_protocol(
                reference, method=args.method, threads=args.threads, progress=progress, **sweep
            )
            text = describe(result)
        else:
            from classifier.evaluation.holdout import evaluate

            figures = evaluate(reference, method=args.method, threads=args.threads, progress=progress)
            result = {"protocol": "holdout", "method": args.method, **figures}
            text = _describe_holdout(result)
    print(json.dumps(result) if args.json else text)


def _numbers(text: str) -> list[int]:
    return [options.positive(part.strip()) for part in text.split(",")]


def _describe_holdout(result: dict[str, Any]) -> str:
    from classifier.model.held_out import FIGURES

    lines = [describe_figures(result, tuple(FIGURES))]
    if bands := [band for band in result["by_identity"] if band["queries"]]:
        lines += ["", "Accuracy by identity with the nearest neighbour:"]
        for band in bands:
            of = "protein" if band["queries"] == 1 else "proteins"
            lines.append(f"{band['band']:>9}  {describe_share(band['accuracy'], band['queries'], of)}")
    return "\n".join(lines)

"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from pathlib import Path
from typing import TypeAlias

from classifier.output.formats import FORMATS

Subparsers: TypeAlias = "_SubParsersAction[ArgumentParser]"

COMPRESSIONS = ("gz", "bz2", "xz", "zst")


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive, metavar="N", help="default: every core")


def add_reference(parser: ArgumentParser) -> None:
    parser.add_argument(
        "references",
        type=Path,
        nargs="+",
        metavar="REFERENCE",
        help="FASTA with the family as each header's second word, or a file from UniProt, Pfam or SCOPe",
    )
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="TABLE",
        help="columns id, family and optionally start, end; replaces the headers' labels",
    )
    parser.add_argument(
        "--method",
        choices=("default", "paper"),
        default="default",
        help="'paper' is the published pipeline, unchanged",
    )


def add_query(parser: ArgumentParser) -> None:
    parser.add_argument("fasta", metavar="FASTA", help="proteins, compressed or not; - is standard input")
    parser.add_argument("-o", "--output", default="-", metavar="OUT", help="default: standard output")
    parser.add_argument(
        "--format",
        choices=FORMATS,
        metavar="F",
        help=f"{', '.join(FORMATS)}; default: what OUT's extension says, or else tsv",
    )
    parser.add_argument("--sensitive", action="store_true", help="look harder for distant relatives")
    parser.add_argument("--neighbours", type=positive, metavar="K", help="how many to report; default: 5")


def chosen_format(args: Namespace) -> str:
    name = args.output.lower()
    for compression in COMPRESSIONS:
        name = name.removesuffix(f".{compression}")
    fitting = (key for key, format in FORMATS.items() if name.endswith(f".{format.extension}"))
    return args.format or next(fitting, "tsv")

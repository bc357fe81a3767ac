"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from typing import TypeAlias

from classifier.core.options import OPTIONS, Options
from classifier.errors import InputError
from classifier.output.formats import FORMATS

Subparsers: TypeAlias = "_SubParsersAction[ArgumentParser]"


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive, metavar="N", help="default: every core")


def add_query(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a file, folder or archive of proteins, genes, contigs or genomes; - is standard input",
    )
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        metavar="OUT",
        help="repeat it for several formats; default: standard output",
    )
    parser.add_argument(
        "--format",
        choices=FORMATS,
        metavar="F",
        help=f"{', '.join(FORMATS)}; default: what OUT's extension says, or else tsv",
    )
    for name, option in OPTIONS.items():
        help = option.help[0].lower() + option.help[1:] if option.help[1].islower() else option.help
        if option.kind is bool:
            parser.add_argument(_flag(name), action="store_true", help=help)
            continue
        limits = f"; {option.bounds[0]} to {option.bounds[1]}" if option.bounds else ""
        default = "" if option.default is None else f"; default: {option.default}"
        parser.add_argument(
            _flag(name),
            type=option.kind,
            default=option.default,
            choices=option.choices or None,
            metavar={int: "N", float: "X"}.get(option.kind),
            help=f"{help}{limits}{default}".replace("%", "%%"),
        )


def chosen_options(args: Namespace) -> Options:
    try:
        return Options(**{name: getattr(args, name) for name in OPTIONS})
    except InputError as error:
        name, _, rest = str(error).partition(" ")
        raise InputError(f"{_flag(name)} {rest}") from None


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"

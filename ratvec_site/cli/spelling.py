"""`ratvec spelling`: build a spelling model, and correct words with it."""

from argparse import Namespace
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import IO, Any

from ratvec_site.cli import options
from ratvec_site.cli.bars import progress_bar, say
from ratvec_site.cli.files import open_input, open_output, refuse_overwriting

_BATCH = 20_000


def register(subparsers: options.Subparsers) -> None:
    summary = "correct spelling, by the same method"
    parser = subparsers.add_parser("spelling", help=summary, description=f"{summary.capitalize()}.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    build = commands.add_parser("build", help="build a model from a word list")
    build.add_argument("words", metavar="WORDS", help="one entry a line")
    build.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="a new folder")
    build.add_argument("--frequencies", metavar="FILE", help="lines of a word and its count")
    build.add_argument(
        "--corrections", metavar="FILE", help="lines of a misspelling, a tab and its correction"
    )
    build.add_argument(
        "--method", choices=("default", "paper"), default="default", help="'paper' is the published pipeline"
    )
    options.add_threads(build)
    build.set_defaults(run=run_build)

    correct = commands.add_parser("correct", help="write each word, a tab and its correction")
    correct.add_argument(
        "words", nargs="?", default="-", metavar="WORDS", help="one a line; default: standard input"
    )
    correct.add_argument("-m", "--model", type=Path, required=True, metavar="MODEL")
    correct.add_argument("-o", "--output", default="-", metavar="OUT", help="default: standard output")
    correct.add_argument("--suggestions", type=options.positive, default=1, metavar="N", help="default: 1")
    correct.set_defaults(run=run_correct)


def run_build(args: Namespace) -> None:
    from classifier.model import store
    from classifier.spelling import files

    store.check_destination(args.output)
    words = _read(files.read_words, args.words)
    frequencies = _read(files.read_frequencies, args.frequencies) if args.frequencies else {}
    corrections = _read(files.read_corrections, args.corrections) if args.corrections else []
    from classifier.spelling.speller import Speller

    with progress_bar() as progress:
        speller = Speller.build(
            words, frequencies, corrections, method=args.method, threads=args.threads, progress=progress
        )
        speller.save(args.output)
    if corrections and args.method == "paper":
        say("The paper's method learns nothing from corrections, so they were not used.")
    elif unused := len(set(corrections)) - sum(map(len, speller.manifest.get("corrections", {}).values())):
        say(f"Corrections left out, since the list has the misspelling or lacks the correction: {unused:,}.")
    say(f"Words: {speller.manifest['words']:,}. Saved the model as {args.output}.")


def run_correct(args: Namespace) -> None:
    from classifier.spelling.files import read_queries
    from classifier.spelling.speller import Speller

    speller = Speller.open(args.model)
    with open_input(args.words) as source:
        refuse_overwriting(args.output, source)
        queries = read_queries(source)
        with open_output(args.output) as out:
            while words := list(islice(queries, _BATCH)):
                rows = zip(words, speller.suggest(words, args.suggestions), strict=True)
                out.write("".join("\t".join([word, *found]) + "\n" for word, found in rows).encode())


def _read(reader: Callable[[IO[bytes]], Any], name: str) -> Any:
    with open_input(name) as file:
        return reader(file)

"""What `-o` and `--format` ask for."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from classifier.errors import InputError
from classifier.output.formats import FORMATS
from ratvec_site.cli.bars import say
from ratvec_site.cli.files import COMPRESSIONS, open_output

_EXTENSIONS = {
    each: name for name, format in FORMATS.items() for each in (format.extension, *format.other_extensions)
}
# Names that promise another content than the table's, with the nearest that there is.
_MISLEADING = {
    "json": "jsonl",
    **dict.fromkeys(("xls", "xlsm", "ods"), "xlsx"),
    **dict.fromkeys(("gtf", "gff2", "bed", "gb", "gbk", "gbff", "embl"), "gff3"),
    **dict.fromkeys(("fasta", "fa", "fas", "fna", "ffn", "pep"), "faa"),
    **dict.fromkeys(("npy", "h5", "hdf5"), "npz"),
    **dict.fromkeys(("xml", "html", "htm", "yaml", "yml", "pdf", "png", "svg", "docx", "biom"), "tsv"),
    **dict.fromkeys(
        ("parquet", "feather", "arrow", "pkl", "rds", "sqlite", "db", "zip", "tar", "tgz"), "tsv"
    ),
}


class Output(NamedTuple):
    name: str
    format: str


def chosen_outputs(args: Namespace) -> list[Output]:
    """With one output, `--format` overrules its name. With several, it is for names that say nothing."""
    names = args.output or ["-"]
    places = [name if name == "-" else Path(name).resolve() for name in names]
    if repeated := [name for name, place in zip(names, places, strict=True) if places.count(place) > 1]:
        raise InputError(f"{repeated[0]} is given as an output twice. Give each -o a file of its own.")
    if args.format and len(names) == 1:
        return [Output(names[0], args.format)]
    return [Output(name, _format_named(name, args.format) or args.format or "tsv") for name in names]


@contextmanager
def open_outputs(outputs: list[Output]) -> Iterator[list[IO[bytes]]]:
    """Opened before any work, so that a wrong path shows at once."""
    with ExitStack() as stack:
        files = [stack.enter_context(open_output(output.name)) for output in outputs]
        for output, file in zip(outputs, files, strict=True):
            if FORMATS[output.format].binary and file.isatty():
                raise InputError(f"{output.format} is a binary format. Name a file for it with -o.")
        yield files
        for file in files:  # A full disk shows before any of them is in place.
            file.flush()


def _format_named(path: str, fallback: str | None) -> str | None:
    name = Path(path).name.lower()
    for compression in COMPRESSIONS:
        name = name.removesuffix(f".{compression}")
    if name in _EXTENSIONS and name.endswith(".tsv"):
        say(f"Note: {path} gets the result table. For '{_EXTENSIONS[name]}', call it NAME.{name}.")
        return "tsv"
    if fitting := [
        each for each in _EXTENSIONS if name.endswith(f".{each}") or ("." in each and name == each)
    ]:
        return _EXTENSIONS[max(fitting, key=len)]
    if not fallback and (nearest := _MISLEADING.get(suffix := Path(name).suffix[1:])):
        raise InputError(
            f"{path}: no format is written as .{suffix}. End the name in .{nearest}, "
            f"or choose one with --format: {', '.join(FORMATS)}."
        )
    return None

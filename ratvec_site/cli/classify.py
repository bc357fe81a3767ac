"""`ratvec classify`: classify locally, with no server or database."""

from __future__ import annotations

import gc
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from classifier.core.options import DEFAULT_NEIGHBOURS, MAX_NEIGHBOURS, Options
from classifier.core.progress import Progress, silent
from classifier.errors import InputError
from classifier.output.formats import FORMATS
from ratvec_site.cli import files, options
from ratvec_site.cli.bars import progress_bar, say_caveat, say_tally

if TYPE_CHECKING:
    from classifier.model import Model
    from classifier.output.results import Results


def register(subparsers: options.Subparsers) -> None:
    summary = "classify proteins on this machine"
    parser = subparsers.add_parser("classify", help=summary, description=f"{summary.capitalize()}.")
    options.add_query(parser)
    parser.add_argument("-m", "--model", type=Path, help="a model's folder or archive; default: the starter")
    options.add_threads(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    gc.set_threshold(200_000)  # Imports and records make many objects and few cycles.
    from classifier.reading.checked import read_checked

    if (neighbours := args.neighbours or DEFAULT_NEIGHBOURS) > MAX_NEIGHBOURS:
        raise InputError(f"--neighbours can be at most {MAX_NEIGHBOURS}.")
    if args.model and args.output != "-" and Path(args.output).resolve().is_relative_to(args.model.resolve()):
        raise InputError(f"{args.output} would change the model. Choose another place for the output.")
    format = options.chosen_format(args)
    neighbours = neighbours if FORMATS[format].lists_neighbours else 1
    tally: Counter[str] = Counter()
    with ExitStack() as stack:
        source, output = stack.enter_context(files.open_query(args.fasta, args.output, format))
        model = _open_model(args.model, stack) if args.model else None
        records, total = stack.enter_context(read_checked(source))
        model = model or _open_starter()  # Only now, so that a refusal never waits for its first build.
        say_caveat(model.manifest["source"])
        from classifier.methods.classifying import classify

        # On a terminal the rows themselves show the progress, and a bar would garble them.
        with nullcontext(silent) if output.isatty() else progress_bar() as progress:
            batches = classify(model, records, Options(neighbours, args.sensitive), args.threads)
            output.writelines(FORMATS[format].write(_counted(batches, total, tally, progress)))
    say_tally(tally)
    gc.freeze()  # Spares the last collection at exit.


def _open_model(path: Path, stack: ExitStack) -> Model:
    from classifier.upgrade import open_current

    if not path.exists():
        raise InputError(
            f"{path} does not exist. -m takes a model's folder, or an archive from 'ratvec models export'."
        )
    if not path.is_dir():
        import tempfile

        from classifier.model.archive import import_model

        with path.open("rb") as file:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "model")
            import_model(file, path)
    with progress_bar() as progress:
        return open_current(path, progress)


def _open_starter() -> Model:
    from classifier.starter import starter_model
    from classifier.upgrade import open_current

    with progress_bar() as progress:
        return open_current(starter_model(progress), progress)


def _counted(
    batches: Iterable[Results], total: int, tally: Counter[str], progress: Progress
) -> Iterator[Results]:
    step = f"Classifying {total:,} record{'s' * (total != 1)}"
    progress(step, 0)
    for results in batches:
        yield results
        tally.update(row.status for row in results.rows())
        progress(step, tally.total() / total)

"""`ratvec classify`: classify locally, with no server or database."""

from __future__ import annotations

import gc
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from classifier.core.progress import silent
from classifier.errors import InputError
from classifier.output.formats import FORMATS, write_each
from ratvec_site.cli import files, options
from ratvec_site.cli.bars import progress_bar, say, say_caveat, say_refused, say_sample, say_tally
from ratvec_site.cli.outputs import Output, chosen_outputs, open_outputs

if TYPE_CHECKING:
    from classifier.output.results import Results
    from classifier.reading.queries import Outcome, Queries


def register(subparsers: options.Subparsers) -> None:
    summary = "classify proteins, genes or genomes on this machine"
    parser = subparsers.add_parser("classify", help=summary, description=f"{summary.capitalize()}.")
    options.add_query(parser)
    parser.add_argument(
        "-m",
        "--model",
        help="an installed model as NAME[:VERSION], or a model's folder or archive; "
        "default: the installed default, or else the starter",
    )
    options.add_threads(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    gc.set_threshold(200_000)  # Imports and records make many objects and few cycles.
    chosen, outputs = options.chosen_options(args), chosen_outputs(args)
    if not any(FORMATS[output.format].lists_neighbours for output in outputs):
        chosen = replace(chosen, neighbours=1)

    from classifier.api import classify_queries, find_model, open_model
    from classifier.core.threads import Cores, core_count
    from classifier.model.installed import listing
    from classifier.reading.queries import Queries
    from classifier.reading.samples import open_samples

    path, cores = find_model(args.model), Cores(args.threads or core_count())
    _protect_model(path, outputs)
    tally: Counter[str] = Counter()
    refused: list[str] = []
    with ExitStack() as stack:
        targets = stack.enter_context(open_outputs(outputs))
        samples = stack.enter_context(open_samples(files.query_inputs(args.inputs), chosen))
        files.protect_inputs([output.name for output in outputs], args.inputs, samples)
        with progress_bar() as progress:
            model = open_model(path, progress) if path else None
            report = partial(_report, len(samples) > 1, refused)
            queries = stack.enter_context(closing(Queries(samples, chosen, cores, report, progress)))
            model = model or open_model(None, progress)  # So that no refusal waits for the starter's build.
        if not args.model and path:
            say(f"Using the default model, {next(each.label for each in listing() if each.default)}.")
        say_caveat(model.manifest["source"])
        count, thing = (len(samples), "sample") if len(samples) > 1 else (queries.total, "record")
        step = f"Classifying {count:,} {thing}{'s' * (count != 1)}"
        # On a terminal the rows themselves show the progress, and a bar would garble them.
        with nullcontext(silent) if any(each.isatty() for each in targets) else progress_bar() as progress:
            batches = _counted(
                classify_queries(model, queries, chosen, cores), queries, tally, partial(progress, step)
            )
            write_each(
                batches, [(output.format, file) for output, file in zip(outputs, targets, strict=True)]
            )
    say_refused(refused, len(samples))
    say_tally(tally)
    gc.freeze()  # Spares the last collection at exit.


def _protect_model(model: Path | None, outputs: list[Output]) -> None:
    for name, _ in outputs:
        if model and name != "-" and Path(name).resolve().is_relative_to(model.resolve()):
            raise InputError(f"{name} would change the model. Choose another place for the output.")


def _report(one_of_several: bool, refused: list[str], outcome: Outcome) -> None:
    if outcome.refusal:
        refused.append(outcome.name)
    say_sample(*outcome, one_of_several)


def _counted(
    batches: Iterable[Results], queries: Queries, tally: Counter[str], progress: Callable[[float], None]
) -> Iterator[Results]:
    progress(0)
    for results in batches:
        yield results
        tally.update(results.table()["status"])
        if results.records:
            progress(queries.share_done(results.records[-1].number))

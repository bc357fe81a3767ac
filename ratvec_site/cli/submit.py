"""`ratvec submit`: classify on a service, and download the result."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from classifier.core.options import OPTIONS
from ratvec_site.cli import files, options
from ratvec_site.cli.bars import progress_bar, say, say_caveat, say_refused, say_sample, say_tally
from ratvec_site.cli.outputs import chosen_outputs, open_outputs

if TYPE_CHECKING:
    from ratvec_site.cli.client import Client, Job

_NAME_LETTERS = 180  # A file's name may be longer than the service allows a job's.


def register(subparsers: options.Subparsers) -> None:
    summary = "classify proteins, genes or genomes on a service"
    parser = subparsers.add_parser("submit", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("--server", required=True, metavar="URL", help="such as http://127.0.0.1:8000")
    parser.add_argument("--token", metavar="T", help="default: RATVEC_TOKEN, which other users cannot see")
    options.add_query(parser)
    parser.add_argument("-m", "--model", metavar="NAME", help="name or name:version; default: the service's")
    parser.add_argument("--name", help="of the job; default: the input's")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    import shutil
    import tempfile

    from classifier.reading.samples import open_samples
    from ratvec_site.cli.client import Client
    from ratvec_site.cli.parcels import parcel

    chosen, outputs = options.chosen_options(args), chosen_outputs(args)
    fields = {name: value for name, value in asdict(chosen).items() if value != OPTIONS[name].default}
    fields |= {"name": args.name or _job_name(args.inputs)} | ({"model": args.model} if args.model else {})
    token = (args.token or os.environ.get("RATVEC_TOKEN", "")).strip()
    with ExitStack() as stack:
        client = stack.enter_context(closing(Client(args.server, token)))
        targets = stack.enter_context(open_outputs(outputs))
        samples = stack.enter_context(open_samples(files.query_inputs(args.inputs), chosen))
        files.protect_inputs([output.name for output in outputs], args.inputs, samples)
        # What is no sample, such as a folder's reads or notes, stays on this machine.
        refused = [sample.name for sample in samples if sample.error]
        for sample in (each for each in samples if each.error):
            say_sample(sample.name, "", sample.refusal, True)
        with parcel(samples) as (name, upload), progress_bar() as progress:
            job = client.submit(upload, name, fields, progress)
        job = _wait(client, job)
        for each in job["samples"] if len(refused) < len(samples) else ():
            say_sample(each["name"], each["taken"], each["refusal"], len(samples) > 1)
            refused += [each["name"]] * bool(each["refusal"])
        for output, target in zip(outputs, targets, strict=True):
            with tempfile.TemporaryFile() as result:  # A download that breaks off starts again.
                client.download(job, output.format, result)
                result.seek(0)
                shutil.copyfileobj(result, target)
    say_refused(refused, len(samples))
    say_tally(job)


def _job_name(inputs: list[str]) -> str:
    first = "standard input" if inputs[0] == "-" else Path(os.path.abspath(inputs[0])).name  # noqa: PTH100
    more = f" and {len(inputs) - 1:,} more" if len(inputs) > 1 else ""
    return os.fsencode(first).decode(errors="replace")[:_NAME_LETTERS] + more


def _wait(client: Client, job: Job) -> Job:
    from ratvec_site.cli.client import ServiceError

    try:
        say_caveat(job)
        if sys.stderr.isatty():  # The address can be the job's secret, which does not belong in a log.
            say(f"The job's page: {client.site}{job['page']}")
        with progress_bar() as progress:
            job = client.wait(job, progress)
    except (KeyboardInterrupt, SystemExit):
        client.cancel(job)
        raise
    if job["status"] != "finished":
        raise ServiceError(f"The job ended as {job['status']}. {job['error'] or ''}".rstrip(". "))
    return job

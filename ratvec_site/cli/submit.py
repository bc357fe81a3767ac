"""`ratvec submit`: classify on a service, and download the result."""

import os
import sys
from argparse import Namespace
from contextlib import ExitStack, closing
from pathlib import Path

from ratvec_site.cli import files, options
from ratvec_site.cli.bars import progress_bar, say, say_caveat, say_tally


def register(subparsers: options.Subparsers) -> None:
    summary = "classify proteins on a service"
    parser = subparsers.add_parser("submit", help=summary, description=f"{summary.capitalize()}.")
    parser.add_argument("--server", required=True, metavar="URL", help="such as http://127.0.0.1:8000")
    parser.add_argument("--token", metavar="T", help="default: RATVEC_TOKEN, which other users cannot see")
    options.add_query(parser)
    parser.add_argument("-m", "--model", metavar="NAME", help="name or name:version; default: the service's")
    parser.add_argument("--name", help="of the job; default: the file's")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    import shutil
    import tempfile

    from classifier.reading.checked import rewindable
    from ratvec_site.cli.client import Client, ServiceError

    format = options.chosen_format(args)
    fields = {
        key: value for key in ("model", "name", "neighbours", "sensitive") if (value := getattr(args, key))
    }
    token = (args.token or os.environ.get("RATVEC_TOKEN", "")).strip()
    name = (
        "standard input" if args.fasta == "-" else os.fsencode(Path(args.fasta).name).decode(errors="replace")
    )
    with ExitStack() as stack:
        client = stack.enter_context(closing(Client(args.server, token)))
        source, output = stack.enter_context(files.open_query(args.fasta, args.output, format))
        upload = stack.enter_context(rewindable(source))
        with progress_bar() as progress:
            job = client.submit(upload, name, fields, progress)
        say_caveat(job)
        if sys.stderr.isatty():  # The address can be the job's secret, which does not belong in a log.
            say(f"The job's page: {client.site}{job['page']}")
        try:
            with progress_bar() as progress:
                job = client.wait(job, progress)
        except (KeyboardInterrupt, SystemExit):
            client.cancel(job)
            raise
        if job["status"] != "finished":
            raise ServiceError(f"The job ended as {job['status']}. {job['error'] or ''}".rstrip(". "))
        result = stack.enter_context(tempfile.TemporaryFile())  # A download that breaks off starts again.
        client.download(job, format, result)
        result.seek(0)
        shutil.copyfileobj(result, output)
    say_tally(job)

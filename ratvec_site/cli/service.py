"""`ratvec serve` and `ratvec worker`."""

from __future__ import annotations

import ipaddress
import os
import signal
import socket
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from classifier.core.progress import Progress, silent
from classifier.errors import InputError
from ratvec_site.cli import administration
from ratvec_site.cli.bars import progress_bar, say, say_caveat
from ratvec_site.cli.options import Subparsers, positive

if TYPE_CHECKING:
    from ratvec_site.ops.processes import Process


def register(subparsers: Subparsers) -> None:
    serve = subparsers.add_parser("serve", help="run the web service and a worker")
    serve.add_argument("--host", default="127.0.0.1", metavar="H", help="default: this machine only")
    serve.add_argument("--port", type=positive, default=8000, metavar="N", help="default: 8000")
    serve.add_argument("--no-worker", action="store_true", help="run the web tier alone")
    _add_processes(serve)
    serve.set_defaults(run=_serve)

    worker = subparsers.add_parser("worker", help="run one worker for the service")
    _add_processes(worker)
    worker.add_argument("--check", action="store_true", help="only tell whether one is live on this machine")
    worker.set_defaults(run=_work)

    administration.register(subparsers)


def _add_processes(parser: ArgumentParser) -> None:
    parser.add_argument("--processes", type=positive, metavar="N", help="that classify; default: every core")


def _serve(args: Namespace) -> int:
    listener = _bind(args.host, args.port)  # First, so that a taken port is told at once.
    address = ipaddress.ip_address(listener.getsockname()[0])
    host = socket.gethostname() if address.is_unspecified else args.host
    url = f"http://{f'[{host}]' if ':' in host else host}:{args.port}"
    if not address.is_loopback and not os.environ.get("RATVEC_PUBLIC_URL"):
        os.environ["RATVEC_PUBLIC_URL"] = url  # Others can reach it, so they must sign in.
        say(f"Other machines can reach this service as {url}. For another name, set RATVEC_PUBLIC_URL.")
    administration.set_up()
    from django.conf import settings

    from ratvec_site.accounts import administrators
    from ratvec_site.catalogue import upkeep
    from ratvec_site.ops import processes

    upkeep.offer_starter()
    if not administrators.everyone().exists():
        say("There is no administrator yet. To create one, run: ratvec createadmin NAME")
    web = processes.start(
        "ratvec_site.ops.web", listener.fileno(), fds=[listener.fileno()], variables=processes.FRUGAL_MALLOC
    )
    return _supervise(args, settings.PUBLIC_URL or url, web, listener)


def _work(args: Namespace) -> int:
    administration.set_up(migrate=not args.check)
    if args.check:
        from ratvec_site.jobs.models import Worker

        live = Worker.objects.live().filter(host=socket.gethostname()).count()
        say(f"Live workers on this machine: {live}")
        return 0 if live else 1
    from django.conf import settings

    return _supervise(args, settings.PUBLIC_URL)


def _supervise(
    args: Namespace, site: str, web: Process | None = None, listener: socket.socket | None = None
) -> int:
    from classifier.core.threads import core_count
    from ratvec_site.ops import processes
    from ratvec_site.ops.supervisor import Supervisor

    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    worker = None if getattr(args, "no_worker", False) else Supervisor(args.processes or core_count(), site)

    def run_while(condition: Callable[[], object], progress: Progress = silent) -> bool:
        """False means that it is time to stop."""
        while not signals and not (web and web.poll() is not None):
            if worker:
                worker.tick()
                if worker.awaited:
                    progress(worker.awaited.step or "Starting the build", worker.awaited.share)
            if not condition():
                return True
            time.sleep(0.1)
        return False

    try:
        going = run_while(lambda: listener and not _listens(listener))
        if going and worker:
            if web and worker.awaited:
                say(f"The page is up at {site}/, and shows how far the model's build is.")
            say("Starting the worker. The first time, it compiles its kernels.")
            with progress_bar() as progress:
                going = run_while(lambda: worker.awaited or not worker.ready, progress)
        if going:
            _say_model()
            ready = f"RatVec Service is ready at {site}/" if web else "The worker is ready"
            say(f"{ready} (Ctrl-C stops it).")
            run_while(lambda: True)
        if not signals:
            say("ratvec: The web server ended.")
        return 0 if signals else 1
    finally:
        if web:
            web.terminate()
        if worker:
            worker.stop()
        processes.stop([web])


def _say_model() -> None:
    from ratvec_site.catalogue.models import Build, ModelVersion

    if model := ModelVersion.objects.filter(is_default=True).first():
        say_caveat(model.source)
    if (not model or model.outdated) and (build := Build.objects.first()):
        say(f"No default model can be used yet. {build.error or 'A worker builds it.'}")


def _bind(host: str, port: int) -> socket.socket:
    """Bound but not listening: until the web server runs, callers are refused and not left hanging."""
    try:
        listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", "ports end at 65535")
        raise InputError(
            f"Cannot serve on {host}, port {port} ({cause}). Choose another --port or --host."
        ) from None
    return listener


def _listens(listener: socket.socket) -> bool:
    with socket.socket(listener.family) as caller:
        return caller.connect_ex(listener.getsockname()) == 0

"""`ratvec serve`, `worker`, `createadmin`, `backup` and `restore`."""

from __future__ import annotations

import ipaddress
import os
import signal
import socket
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from classifier.errors import InputError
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

    admin = subparsers.add_parser("createadmin", help="create an administrator of the service")
    admin.add_argument("name", help="the password is asked for, or read from standard input")
    admin.add_argument(
        "--reset", action="store_true", help="give an existing account a new password and all rights again"
    )
    admin.set_defaults(run=_create_admin)

    for name, purpose, run in (
        ("backup", "copy the service's database and files into a new folder", _back_up),
        ("restore", "fill an empty service from a backup", _restore),
    ):
        parser = subparsers.add_parser(name, help=purpose)
        parser.add_argument("folder", type=Path, metavar="FOLDER")
        parser.set_defaults(run=run)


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
    _set_up()
    from django.conf import settings

    from ratvec_site.accounts import administrators
    from ratvec_site.catalogue import versions
    from ratvec_site.catalogue.models import ModelVersion
    from ratvec_site.ops import processes

    with progress_bar() as progress:
        versions.install_starter(progress)
    if model := ModelVersion.objects.filter(is_default=True).first():
        say_caveat(model.source)
    if not administrators.everyone().exists():
        say("There is no administrator yet. To create one, run: ratvec createadmin NAME")
    web = processes.start(
        "ratvec_site.ops.web", listener.fileno(), fds=[listener.fileno()], variables=processes.FRUGAL_MALLOC
    )
    ready = f"RatVec Service is ready at {settings.PUBLIC_URL or url}/ (Ctrl-C stops it)."
    return _supervise(args, settings.PUBLIC_URL or url, ready, web, listener)


def _work(args: Namespace) -> int:
    _set_up(migrate=not args.check)
    if args.check:
        from ratvec_site.jobs.models import Worker

        live = Worker.objects.live().filter(host=socket.gethostname()).count()
        say(f"Live workers on this machine: {live}")
        return 0 if live else 1
    from django.conf import settings

    return _supervise(args, settings.PUBLIC_URL, "The worker is ready (Ctrl-C stops it).")


def _supervise(
    args: Namespace, site: str, ready: str, web: Process | None = None, listener: socket.socket | None = None
) -> int:
    from classifier.core.threads import core_count
    from ratvec_site.ops import processes
    from ratvec_site.ops.supervisor import Supervisor

    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    worker = None if getattr(args, "no_worker", False) else Supervisor(args.processes or core_count(), site)
    if worker:
        say("Starting the worker. The first time, it compiles its kernels.")
    try:
        while not signals:
            if web and web.poll() is not None:
                say("ratvec: The web server ended.")
                return 1
            if worker:
                worker.tick()
            if ready and (not worker or worker.ready) and (not listener or _listens(listener)):
                say(ready)
                ready = ""
            time.sleep(0.1)
        return 0
    finally:
        if web:
            web.terminate()
        if worker:
            worker.stop()
        processes.stop([web])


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


def _set_up(migrate: bool = True) -> None:
    from ratvec_site import bootstrap

    bootstrap.setup(migrate=migrate)


def _create_admin(args: Namespace) -> None:
    _set_up()
    import getpass
    import sys

    from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
    from django.contrib.auth.models import User

    from ratvec_site.accounts import administrators

    user = User.objects.filter(username=args.name).first()
    if user and not args.reset:
        raise InputError(f"{args.name} exists. To give it a new password and all rights, add --reset.")
    if args.reset and not user:
        raise InputError(f"There is no account named {args.name}. To create it, leave out --reset.")
    if sys.stdin.isatty():
        password, again = getpass.getpass(), getpass.getpass("Password again: ")
    else:
        password = again = sys.stdin.readline().rstrip("\r\n")
    form: UserCreationForm | SetPasswordForm = (
        SetPasswordForm(user, {"new_password1": password, "new_password2": again})
        if user
        else UserCreationForm({"username": args.name, "password1": password, "password2": again})
    )
    if not password:
        raise InputError("Give a password.")
    if not form.is_valid():
        raise InputError(" ".join(str(message) for messages in form.errors.values() for message in messages))
    User.objects.filter(pk=form.save().pk).update(**administrators.RIGHTS)
    say(f"{args.name} can now sign in at /admin/.")


def _back_up(args: Namespace) -> None:
    _set_up(migrate=False)
    from ratvec_site.ops import backup

    backup.back_up(args.folder)
    say(f"The backup is in {args.folder}. It holds users' sequences, so keep it private.")


def _restore(args: Namespace) -> None:
    _set_up(migrate=False)
    from ratvec_site.ops import backup

    backup.restore(args.folder)
    say("Restored. Unfinished jobs go on when a worker starts.")

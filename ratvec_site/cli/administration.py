"""`ratvec createadmin`, `backup` and `restore`."""

from argparse import Namespace
from pathlib import Path

from classifier.errors import InputError
from ratvec_site.cli.bars import say
from ratvec_site.cli.options import Subparsers


def register(subparsers: Subparsers) -> None:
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


def set_up(migrate: bool = True) -> None:
    from ratvec_site import bootstrap

    bootstrap.setup(migrate=migrate)


def _create_admin(args: Namespace) -> None:
    set_up()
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
    set_up(migrate=False)
    from ratvec_site.ops import backup

    backup.back_up(args.folder)
    say(f"The backup is in {args.folder}. It holds users' sequences, so keep it private.")


def _restore(args: Namespace) -> None:
    set_up(migrate=False)
    from ratvec_site.ops import backup

    backup.restore(args.folder)
    say("Restored. Unfinished jobs go on when a worker starts.")

"""The database as a whole: its schema and its connections."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection

from classifier.errors import InputError

_MIGRATION_LOCK = int.from_bytes(b"ratvec")


def migrate() -> None:
    """Bring the schema up to date. Any number of processes may do so at once."""
    with _alone():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def hang_up() -> None:
    """Give the connection back before long work that needs none. The next query opens another."""
    if not connection.in_atomic_block:
        connection.close()


@contextmanager
def _alone() -> Iterator[None]:
    with (settings.DATA_DIR / "database" / "migration.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            cursor = connection.cursor()
        except OperationalError as error:
            raise InputError(f"Cannot open the database: {str(error).splitlines()[0]}") from None
        with cursor:
            if connection.vendor == "postgresql":
                cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
            else:
                cursor.execute("PRAGMA journal_mode=WAL")  # Readers never wait. The file remembers it.
        try:
            yield
        finally:
            connection.close()  # Drops PostgreSQL's lock.

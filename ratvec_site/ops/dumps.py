"""The database as one file, in its own format. Loading it is all or nothing."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.db import connection

from classifier.errors import InputError


def dump(path: Path) -> None:
    if connection.vendor == "postgresql":
        _run_postgres_tool("pg_dump", "--format=custom", f"--file={path}")
    else:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])


def load(path: Path) -> None:
    if connection.vendor == "postgresql":
        _run_postgres_tool("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(path))
    else:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as dump:
            dump.backup(connection.connection)


def _run_postgres_tool(program: str, *arguments: str) -> None:
    if not shutil.which(program):
        raise InputError(f"{program} is not on the PATH. Install PostgreSQL's client programs.")
    client = connection.client_class.settings_to_cmd_args_env  # Keeps the password off the command line.
    (_, *where, name), variables = client(connection.settings_dict, [])
    command = [program, *where, f"--dbname={name}", *arguments]
    ran = subprocess.run(command, env=os.environ | (variables or {}), capture_output=True, text=True)
    if ran.returncode:
        raise OSError(ran.stderr.strip())

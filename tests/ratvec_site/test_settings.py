import logging
import stat
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from django.core.management import call_command

from ratvec_site import data_folder
from ratvec_site.logs import DiscreetFormatter

MANAGE = Path(__file__).parents[2] / "manage.py"


def test_the_production_settings_pass_the_deployment_check(new_service):
    with new_service(RATVEC_PUBLIC_URL="https://ratvec.example.org") as service:
        command = [sys.executable, MANAGE, "check", "--deploy", "--fail-level=DEBUG"]
        checked = subprocess.run(command, env=service.environment, capture_output=True, text=True)
    assert "no issues (0 silenced)" in checked.stdout, checked.stderr


def test_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_each_installation_has_its_own_private_key(tmp_path):
    (other := tmp_path / "other").mkdir()
    key = data_folder.secret_key(tmp_path)
    assert key == data_folder.secret_key(tmp_path) != data_folder.secret_key(other)
    assert stat.S_IMODE((tmp_path / data_folder.SECRET_KEY_FILE).stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "secret",
    [str(uuid.uuid4()), uuid.uuid4().hex, "ratvec_" + "a-1_" * 11, "MKVLA" * 5],
    ids=["link", "bare link", "token", "sequence"],
)
def test_logs_hide_links_tokens_and_sequences_even_in_tracebacks(secret):
    error = KeyError(secret)
    record = logging.LogRecord("x", logging.ERROR, "", 1, "Job 7 at %s", (secret,), (KeyError, error, None))
    line = DiscreetFormatter().format(record)
    assert "Job 7" in line and "KeyError" in line and secret not in line

"""The compose file is checked and its commands are run as plain processes. No image is built."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.services import clean_environment, program

COMPOSE = Path(__file__).parents[3] / "docker" / "compose.yaml"


@pytest.fixture
def config(installed):
    def config(*options, **variables):
        command = [installed(program, "docker-compose"), "-f", COMPOSE, "--env-file", "/dev/null", *options]
        environment = clean_environment() | variables
        return subprocess.run(
            [*command, "config", "--format=json"], env=environment, capture_output=True, text=True
        )

    return config


def test_there_is_no_built_in_password(config):
    refused = config(POSTGRES_PASSWORD="")
    assert refused.returncode and "POSTGRES_PASSWORD" in refused.stderr


def test_a_mirror_is_passed_on_only_if_it_is_set(config):
    ran = config(POSTGRES_PASSWORD="made-up", RATVEC_PFAM_URL="http://127.0.0.1:9/pfam")
    given = json.loads(ran.stdout)["services"]["worker"]["environment"]
    assert (given["RATVEC_PFAM_URL"], given["RATVEC_GO_URL"]) == ("http://127.0.0.1:9/pfam", None)


def test_its_tools_reach_the_data_and_a_place_for_backups_and_start_no_service(config):
    parts = json.loads(config("--profile=tools", POSTGRES_PASSWORD="made-up").stdout)["services"]
    tools, web = parts["tools"], parts["web"]
    assert tools["environment"] == web["environment"] and list(tools["depends_on"]) == ["postgres"]
    [data, backups] = tools["volumes"]
    assert [data] == web["volumes"] and backups["target"] in COMPOSE.with_name("Dockerfile").read_text()


def test_its_commands_and_health_checks_work(config, new_service_with_model, proteins, expected):
    parts = json.loads(config(POSTGRES_PASSWORD="made-up").stdout)["services"]
    assert all("healthcheck" in part for part in parts.values())
    assert [port["host_ip"] for part in parts.values() for port in part.get("ports", [])] == ["127.0.0.1"]

    with new_service_with_model("postgres") as service:

        def here(words):
            return [word.replace("0.0.0.0", "127.0.0.1").replace("8000", str(service.port)) for word in words]

        service.environment["RATVEC_PUBLIC_URL"] = here([parts["web"]["environment"]["RATVEC_PUBLIC_URL"]])[0]
        web_check, worker_check = (here(parts[name]["healthcheck"]["test"][2:]) for name in ("web", "worker"))
        assert service.run(*worker_check, check=False).returncode == 1
        for server in [service.server(*here(parts[name]["command"])).launch() for name in ("web", "worker")]:
            server.wait()
        subprocess.run([sys.executable, *web_check], check=True)
        service.run(*worker_check)
        with pytest.raises(RuntimeError, match="401"):
            service.submit(proteins(3))
        service.sign_in("alice")
        assert service.results(service.submit(proteins(3))) == expected(proteins(3))

import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_requirements_match_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (ROOT / "requirements.txt").read_text().splitlines() == project["dependencies"]

"""The manual against the product."""

import os
import re
import subprocess
import sysconfig
from argparse import ArgumentParser
from pathlib import Path

import pytest

from classifier.output.formats import FORMATS
from classifier.output.predictions import Row
from ratvec_site import cli
from tests.services import Service, contig

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "classifier/data/README.md"])


def section(page, title):
    return (ROOT / "docs" / page).read_text().partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def anchors(page):
    """As GitHub makes them."""
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def options_of(parser: ArgumentParser):
    for action in parser._actions:
        if action.option_strings:
            yield action.option_strings
        elif isinstance(action.choices, dict):
            for command in action.choices.values():
                yield from options_of(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_option_is_described():
    named = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", "".join(page.read_text() for page in PAGES)))
    assert [names for names in options_of(cli._parser()) if named.isdisjoint(names)] == []


def test_the_settings_are_those_that_are_read():
    read = re.findall(r'(?:_env\.\w+|_number)\(\s*"(\w+)"', (ROOT / "ratvec_site/settings.py").read_text())
    cells = re.findall(r"^\| (.*?) \|", section("deployment.md", "Settings"), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", "".join(cells))) == {*read, "RATVEC_DATA_DIR"}


@pytest.mark.parametrize(("title", "names"), [("The result table", Row._fields), ("Formats", FORMATS)])
def test_the_columns_and_formats_are_listed_in_order(title, names):
    cells = re.findall(r"^\| (.*?) \|", section("usage.md", title).partition("\n### ")[0], re.MULTILINE)
    assert re.findall(r"`(\w+)`", "".join(cells)) == list(names)


def test_the_walk_through_as_written(small_reference, small_model_path, tmp_path):
    lost = "PF00186"
    proteins = small_reference.proteins[::10]
    (tmp_path / "assemblies").mkdir()
    for strain, own in ("a", proteins), ("b", [each for each in proteins if lost not in each.families]):
        (tmp_path / "assemblies" / f"{strain}.fna").write_bytes(contig([each.sequence for each in own]))
    steps = re.findall(r"```sh\n(.*?)```", section("usage.md", "From assemblies to a comparison"), re.DOTALL)

    with Service(tmp_path / "service") as service:
        service.add_model(small_model_path).serve("--processes", 1).start()
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        _, families, genes, _ = (
            subprocess.check_output(
                ["bash", "-eo", "pipefail", "-c", step.replace("http://127.0.0.1:8000", service.url)],
                cwd=tmp_path,
                env=service.environment | {"PATH": path},
                text=True,
            ).splitlines()
            for step in steps
        )

    count = sum(lost in each.families for each in proteins)
    assert families == ["family\tfamily_name\ta\tb", f"{lost}\tDHFR_1\t{count}\t0"]
    rows = [line.split("\t") for line in genes]
    assert [(status, family, sample) for _, status, _, family, sample in rows] == [
        ("assigned", lost, "a")
    ] * count
    local, served = ((tmp_path / name).read_text().splitlines() for name in ("genes.tsv", "strains.csv"))
    assert len(served) == len(local) > len(proteins)

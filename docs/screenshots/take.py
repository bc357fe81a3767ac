"""Take the screenshots in this folder, from a throwaway service with the starter model.

    python -m docs.screenshots.take [STARTER_MODEL]

Without a built starter model, it builds one. The genomes are those of Debian's ragout-examples.
"""

import argparse
import tempfile
from pathlib import Path

from classifier.starter import starter_model
from tests.browser import chromium
from tests.services import Service

FOLDER = Path(__file__).parent
EXAMPLES = Path("/usr/share/doc/ragout/examples")
ECOLI = EXAMPLES / "E.Coli/references/MG1655-K12.fasta.gz"
GENOMES = sorted(EXAMPLES.glob("[HS].*/references/*.fasta.gz"))


def classify(page, files: list[Path], name: str) -> None:
    page.goto("/")
    page.set_input_files("[name=file]", files)
    page.get_by_label("Job name").fill(name)
    page.get_by_role("button", name="Classify").click()
    page.locator("#table").wait_for()


def take(url: str) -> None:
    with chromium() as browser:
        page = browser.new_context(base_url=url, viewport={"width": 1200, "height": 820}).new_page()
        page.set_default_timeout(300_000)
        page.goto("/")
        page.screenshot(path=FOLDER / "submit.png")

        classify(page, [ECOLI], "Escherichia coli K-12")
        page.set_viewport_size({"width": 1200, "height": 1300})
        page.screenshot(path=FOLDER / "results.png")

        page.goto(f"{page.url}?search=HAMP+HisKA+HATPase_c")
        page.locator("#table tbody a").first.click()
        page.locator("#neighbours").wait_for()
        page.set_viewport_size({"width": 1200, "height": 1300})
        page.screenshot(path=FOLDER / "protein.png")

        classify(page, GENOMES, "H. pylori and S. aureus")
        page.goto(f"{page.url}comparison/?search=flagell")
        page.screenshot(path=FOLDER / "comparison.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("starter", type=Path, nargs="?")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service:
        service.add_model(args.starter or starter_model(), "starter").serve().start()
        take(service.url)

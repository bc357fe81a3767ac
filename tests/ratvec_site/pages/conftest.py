"""For tests in Chromium. Their module has a fixture `service`, which serves the pages."""

import pytest
from playwright.sync_api import expect

from tests.browser import DESKTOP, chromium

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser(service):
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, service):
    """Call it for a new visitor's page. Script errors, blocked content and outside requests fail the test."""
    faults = []

    def visit(url="/", viewport=DESKTOP, **options):
        page = browser.new_context(base_url=service.url, viewport=viewport, **options).new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on(
            "console",
            lambda message: "Content Security Policy" in message.text and faults.append(message.text),
        )
        page.on("request", lambda request: request.url.startswith(service.url) or faults.append(request.url))
        page.goto(url)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults

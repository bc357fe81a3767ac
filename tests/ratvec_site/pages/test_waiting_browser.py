"""Pages that wait, in Chromium: a new service, first without a model and then without a worker."""

from contextlib import suppress

import httpx
import pytest
from playwright.sync_api import expect

from tests import services


def answers(service):
    with suppress(httpx.TransportError):
        return service.http.get("/healthz").is_success


@pytest.fixture(scope="module")
def service(new_service, installed):
    installed(services.program, "chromium")
    with new_service() as service:
        service.python(
            "from ratvec_site import database; database.migrate()\n"
            "from ratvec_site.catalogue.models import Build\n"
            "Build.objects.create(name='first', step='Indexing', share=0.4)"
        )
        service.serve("--no-worker").launch()
        services.until(lambda: answers(service))
        yield service


def test_the_form_waits_for_the_first_model_and_the_job_for_a_worker(visit, service, small_model_path):
    pages = kept, deleted = visit("/?example=1"), visit("/?example=1")
    for page in pages:
        expect(page.locator("#build")).to_contain_text("Indexing")
        page.get_by_role("button", name="Classify").click()
        expect(page.locator("#upload")).to_contain_text("as soon as the model is ready")
    service.add_model(small_model_path)
    for page in pages:
        expect(page.get_by_text("in the queue")).to_be_visible()

    # The job's page asks again while the answer to Delete is still on its way.
    held = []
    deleted.route("**/delete/", lambda route: held.append((route, route.fetch(max_redirects=0))))
    deleted.locator("summary", has_text="Delete").click()
    with deleted.expect_response(lambda response: response.status == 404):
        deleted.get_by_role("button", name="Delete this job").click(no_wait_after=True)
    deleted.wait_for_timeout(300)  # For a reload that must not come.
    services.until(lambda: deleted.wait_for_timeout(10) or held)
    held[0][0].fulfill(response=held[0][1])
    expect(deleted.locator("h1")).to_have_text("My jobs")

    service.python("from worker import tasks\nwhile tasks.run_next(): pass")
    expect(kept.locator(".records tbody tr").first).to_be_visible()

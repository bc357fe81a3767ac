from pathlib import Path

import pytest
from django.test import Client

from classifier.core.references import Reference
from classifier.methods.building import build
from ratvec_site.catalogue import versions
from ratvec_site.jobs.models import Job

MIXED = (Path(__file__).parents[2] / "inputs" / "mixed-records.fasta").read_bytes()


@pytest.fixture
def finish(submit, work):
    def finish(fasta=None, **options):
        job = submit(fasta, **options)
        work()
        return job.get_absolute_url()

    return finish


def rows(response):
    return [entry["row"] for entry in response.context["entries"]]


def test_a_waiting_job_shows_its_place_and_that_no_worker_runs(client, submit):
    _, second = submit(), submit()
    page = client.get(second.get_absolute_url()).text
    assert "2nd in the queue" in page
    assert "No worker is running" in page


def test_a_job_can_be_cancelled_run_again_and_deleted(client, submit):
    url = submit().get_absolute_url()
    assert "Cancelled" in client.post(f"{url}cancel/", follow=True).text
    assert "Next in the queue" in client.post(f"{url}retry/", follow=True).text
    client.post(f"{url}delete/")
    assert client.get(url).status_code == 404


def test_cancelling_too_late_says_so(client, finish):
    assert "already finished" in client.post(f"{finish()}cancel/", follow=True).text


def test_my_jobs_are_this_browsers_alone(client, model, proteins):
    client.post("/", {"sequences": proteins(2).decode(), "name": "From here"})
    assert "From here" in client.get("/jobs/").text
    assert "From here" not in Client().get("/jobs/").text


def test_the_table_pages_sorts_searches_and_filters(client, finish, proteins):
    url = finish(proteins(120))
    assert [row.record for row in rows(client.get(url, {"page": 3}))] == list(range(101, 121))
    lengths = [row.length for row in rows(client.get(url, {"sort": "-length"}))]
    assert lengths == sorted(lengths, reverse=True)
    assert [row.id for row in rows(client.get(url, {"search": "P117 TEST"}))] == ["p117"]
    largest = client.get(url).context["chart"][0]
    assert (
        client.get(url, {"family": largest["term"].id}).context["page"].paginator.count == largest["proteins"]
    )


@pytest.mark.parametrize(
    "query", ["page=x", "page=0", "sort=nope", "status=%00", "min_confidence=nan", "region=%C2%B2"]
)
def test_a_mistyped_address_still_shows_the_job(client, finish, query):
    url = finish()
    assert len(rows(client.get(f"{url}?{query}"))) == 5
    assert client.get(f"{url}proteins/1/?{query}").status_code == 200


def test_every_kind_of_record_has_a_page_with_its_note(client, finish):
    url = finish(MIXED)
    table = rows(client.get(url))
    assert {row.status for row in table} == {"assigned", "unassigned", "skipped"}
    for row in table:
        assert client.get(f"{url}proteins/{row.record}/").context["row"] == row
    assert "No sequence follows the header" in client.get(url, {"status": "skipped"}).text
    assert client.get(f"{url}proteins/{len(table) + 1}/").status_code == 404


def test_each_region_of_a_fusion_has_its_own_neighbours(client, finish, small_reference):
    halves = [next(p for p in small_reference.proteins if p.families == (f,)) for f in ("PF00085", "PF00186")]
    url = finish(f">fusion\n{halves[0].sequence}{halves[1].sequence}\n".encode())
    for region, half in enumerate(halves, 1):
        shown = client.get(url, {"region": region}).context["neighbours"]
        assert shown[0]["hit"].id == half.id
        assert {each["hit"].family for each in shown} == set(half.families)


def test_alignments_past_the_pages_share_are_a_click_away(client, finish, monkeypatch):
    monkeypatch.setattr("ratvec_site.pages.evidence.COLUMNS_AT_ONCE", 0)
    url = f"{finish()}proteins/1/"
    assert client.get(url).text.count('class="alignment"') == 0
    assert client.get(url, {"alignment": 2}).text.count('class="alignment"') == 1


def test_a_page_costs_the_same_queries_however_many_chunks(
    client, finish, proteins, tiny_chunks, django_assert_max_num_queries
):
    url = finish(proteins(6))
    for page in (url, f"{url}proteins/6/"):
        with django_assert_max_num_queries(3):
            assert client.get(page).status_code == 200


@pytest.mark.parametrize(("shared", "reading", "changing"), [(False, 404, 404), (True, 200, 403)])
def test_others_read_a_job_only_once_shared_and_never_change_it(
    client, finish, alice, bob, shared, reading, changing
):
    url = finish(user=alice, name="Secret")
    client.force_login(alice)
    client.post(f"{url}share/")
    if not shared:
        client.post(f"{url}unshare/")
    (other := Client()).force_login(bob)
    for visitor in (other, Client()):
        assert [visitor.get(page).status_code for page in (url, f"{url}proteins/1/")] == [reading] * 2
        assert "Secret" not in visitor.get("/jobs/").text
        for action in ("cancel", "retry", "delete", "rename", "share", "unshare"):
            assert visitor.post(f"{url}{action}/").status_code == changing
    assert client.get(url).status_code == 200
    assert Job.objects.get().shared == shared


def test_nothing_changes_without_a_post_and_its_csrf_token(submit):
    url, strict = submit().get_absolute_url(), Client(enforce_csrf_checks=True)
    assert strict.get(f"{url}delete/")["Location"] == url
    assert "This form has expired" in strict.post(f"{url}delete/").text
    assert Job.objects.exists()


def test_the_papers_method_has_the_same_pages(client, finish, small_reference, tmp_path):
    build(Reference(small_reference.proteins[:30]), method="paper").save(tmp_path / "paper")
    version = versions.register(tmp_path / "paper", "paper")
    url = finish(MIXED, model="paper")
    assert "Accuracy" in client.get(version.get_absolute_url()).text
    for row in rows(client.get(url)):
        assert ("Nearest labelled proteins" in client.get(f"{url}proteins/{row.record}/").text) == bool(
            row.family
        )

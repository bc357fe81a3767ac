"""Every URL, as the owner, another user and a stranger."""

import os
import re
import runpy

import environ
import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

import ratvec_site.settings
from ratvec_site.accounts import tokens
from ratvec_site.jobs import operations
from ratvec_site.jobs.models import Job

OPEN = {"/healthz", "/readyz", "/metrics", "/api/v1/schema/", "/api/v1/docs/", "/account/sign-in/"}
ARGUMENTS = {"record": 1, "result_format": "tsv", "name": "small", "number": 1, "token_id": 1}
ARGUMENTS |= {"facet": "family", "format": "tsv"}


def routes(resolver=None, prefix="/"):
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + str(entry.pattern)
        yield from routes(entry, route) if isinstance(entry, URLResolver) else [route]


ROUTES = [route for route in routes() if "(?P" not in route]
JOB_ROUTES = [route for route in ROUTES if "<uuid:" in route]


def url(route, job):
    """Any number in it is the job's, which is how the admin names it."""
    route = re.sub(r"<uuid:\w+>", str(job.id), route)
    return re.sub(r"<(?:\w+:)?(\w+)>", lambda match: str(ARGUMENTS.get(match[1], job.number)), route)


def signed_in(user, **options):
    client = Client(**options)
    client.force_login(user)
    return client


def changes(job):
    """Each request that would change the job."""
    posts = [route for route in JOB_ROUTES if re.search("cancel|retry|share|delete|rename", route)]
    deletes = ["/api/v1/jobs/<uuid:id>/", "/api/v1/jobs/<uuid:id>/share/"]
    requests = {"POST": posts, "DELETE": deletes, "PATCH": deletes[:1]}
    return [(method, url(route, job)) for method, some in requests.items() for route in some]


def readings(job):
    posts = {path for method, path in changes(job) if method == "POST"}
    return [path for route in JOB_ROUTES if (path := url(route, job)) not in posts]


@pytest.fixture
def finish(submit, work, proteins):
    """Call it for a finished job that has every page."""

    def finish(user=None):
        job = submit({"a.faa": proteins(3), "b.faa": proteins(2)}, user, name="confidential")
        work()
        return job

    return finish


@pytest.fixture
def job(finish, alice):
    return finish(alice)


@pytest.fixture
def finished_job(finish):
    return finish()


@pytest.fixture
def outsiders(bob, admin_user):
    token = Client(headers={"Authorization": f"Bearer {tokens.create(bob, 'test')[1]}"})
    return [Client(), signed_in(bob), token, signed_in(admin_user)]


def test_only_its_owner_reads_a_job(job, alice, outsiders):
    assert len(readings(job)) >= 7
    for path in readings(job):
        assert signed_in(alice).get(path).status_code == 200, path
        assert {client.get(path).status_code for client in outsiders} == {404}, path


def test_a_shared_job_is_read_by_link_until_it_is_private_again(job, alice, outsiders):
    signed_in(alice).post(f"/api/v1/jobs/{job.id}/share/")
    assert {client.get(path).status_code for client in outsiders for path in readings(job)} == {200}
    signed_in(alice).delete(f"/api/v1/jobs/{job.id}/share/")
    assert {client.get(path).status_code for client in outsiders for path in readings(job)} == {404}


def test_sharing_again_gives_a_new_link_and_does_not_revive_the_old(job, alice, client):
    owner, share = signed_in(alice), f"/api/v1/jobs/{job.id}/share/"
    first = owner.post(share).json()["shared_page"]
    assert (
        owner.post(share).json()["shared_page"] == first and owner.delete(share).json()["shared_page"] is None
    )
    second = owner.post(share).json()["shared_page"]
    assert [client.get(page).status_code for page in (first, second)] == [404, 200]
    assert client.get(f"/api/v1{second}").json()["page"] == second
    assert client.get(f"/api/v1{second}results.tsv").status_code == 200
    assert client.delete(f"/api/v1{second}").status_code == 403


def test_a_deactivated_users_links_close(job, alice, client):
    operations.share(job, True)
    alice.is_active = False
    alice.save()
    assert {client.get(path).status_code for path in readings(job)} == {404}


@pytest.mark.parametrize(("shared", "status"), [(False, 404), (True, 403)])
def test_only_its_owner_changes_a_job(submit, alice, outsiders, shared, status):
    operations.share(job := submit(user=alice), shared)
    before = Job.objects.values().get()
    for method, path in changes(job):
        assert {client.generic(method, path).status_code for client in outsiders} == {status}, path
    assert Job.objects.values().get() == before


def test_an_anonymous_job_belongs_to_its_link(finished_job, client):
    assert {client.get(path).status_code for path in readings(finished_job)} == {200}
    assert client.delete(f"/api/v1/jobs/{finished_job.id}/").status_code == 204


def test_no_other_page_gives_a_link_away(finished_job, job, outsiders):
    for route in set(ROUTES) - set(JOB_ROUTES):
        for client in outsiders:
            response = client.get(url(route, job))
            answer = f"{response.headers} {response.getvalue()}"
            assert response.status_code < 500 or route == "/readyz", route
            assert str(job.id) not in answer and str(finished_job.id) not in answer, route


def test_the_admin_is_for_staff(job, alice):
    for client in (Client(), signed_in(alice)):
        for route in ROUTES:
            if route.startswith("/admin/"):
                assert client.get(url(route, job)).status_code in (302, 403, 404), route


def test_a_public_service_shows_a_stranger_nothing_and_takes_nothing(job, client, settings, proteins):
    settings.SIGN_IN_REQUIRED = True
    assert {route for route in ROUTES if client.get(url(route, job)).status_code in (200, 503)} == OPEN
    assert client.post("/api/v1/jobs/", {"sequences": proteins(1).decode()}).status_code == 401
    assert client.post("/", {"sequences": proteins(1).decode()}).status_code == 302
    assert client.post("/", CONTENT_LENGTH=str(10**9)).status_code == 401
    assert Job.with_hidden.count() == 1


@pytest.mark.parametrize(
    ("variables", "required"),
    [
        ({}, False),
        ({"RATVEC_PUBLIC_URL": "https://ratvec.example.org"}, True),
        ({"RATVEC_PUBLIC_URL": "https://ratvec.example.org", "RATVEC_ALLOW_ANONYMOUS": ""}, True),
        ({"RATVEC_PUBLIC_URL": "https://ratvec.example.org", "RATVEC_ALLOW_ANONYMOUS": "true"}, False),
    ],
)
def test_a_public_address_requires_sign_in_unless_opened(variables, required, monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {"RATVEC_DATA_DIR": str(tmp_path), **variables})
    monkeypatch.setattr(environ.Env, "ENVIRON", os.environ)
    assert runpy.run_path(ratvec_site.settings.__file__)["SIGN_IN_REQUIRED"] is required


def test_a_cookie_alone_changes_nothing(submit, alice):
    client, job = signed_in(alice, enforce_csrf_checks=True), submit(user=alice)
    for method, path in [*changes(job), ("POST", "/"), ("POST", "/api/v1/jobs/"), ("POST", "/account/")]:
        assert client.generic(method, path).status_code == 403, path


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "http://testserver:81", "null"])
def test_another_site_changes_nothing(finished_job, client, origin):
    for method, path in [*changes(finished_job), ("POST", "/"), ("POST", "/api/v1/jobs/")]:
        assert client.generic(method, path, headers={"Origin": origin}).status_code == 403, path


def test_an_unknown_host_name_is_refused_except_by_probes(db, client):
    assert client.get("/", headers={"Host": "rebound.example"}).status_code == 400
    assert client.get("/healthz", headers={"Host": "web:8000"}).status_code == 200


def test_answers_carry_a_strict_policy_and_leak_no_path(finished_job, client):
    for path in [*readings(finished_job), "/", "/nothing", "/account/sign-in/"]:
        headers = client.get(path).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert (headers["Referrer-Policy"], headers["X-Content-Type-Options"]) == ("strict-origin", "nosniff")
        assert "private" in headers["Cache-Control"]

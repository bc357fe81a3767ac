import io
import re

import pytest
from django.contrib.auth.models import Permission
from django.utils.html import strip_tags

from ratvec_site.catalogue import versions
from ratvec_site.catalogue.measures import compare
from ratvec_site.catalogue.models import Build, ModelVersion
from ratvec_site.jobs.models import Job

MODELS, JOBS = "/admin/catalogue/modelversion/", "/admin/jobs/job/"
USER_FORM = {"is_active": "on", "date_joined_0": "2026-01-01", "date_joined_1": "00:00"} | {
    f"{inline}-{count}_FORMS": 0 for inline in ("quota", "tokens") for count in ("TOTAL", "INITIAL")
}


def test_staff_see_a_job_but_never_its_link_or_name(admin_client, submit, alice):
    job = submit(user=alice, name="Unpublished")
    for url in ("/admin/", JOBS, f"{JOBS}?q=alice", f"{JOBS}{job.pk}/change/", f"{JOBS}{job.pk}/delete/"):
        response = admin_client.get(url)
        assert response.status_code == 200
        assert str(job.id) not in response.text
        assert job.name not in response.text
    assert admin_client.get(f"{JOBS}?id__startswith={str(job.id)[0]}").status_code == 400
    content_type = Permission.objects.get(codename="view_job").content_type_id
    assert admin_client.get(f"/admin/r/{content_type}/{job.pk}/").status_code == 404


def test_jobs_are_cancelled_retried_and_deleted_with_their_files(admin_client, submit, data_folder):
    job = submit()
    admin_client.post(f"{JOBS}{job.pk}/do/cancel/")
    assert Job.objects.get().status == "cancelled"
    admin_client.post(JOBS, {"action": "retry_selected", "_selected_action": job.pk})
    assert "place 1 in the queue" in admin_client.get(JOBS, {"status__exact": "queued"}).text
    admin_client.post(JOBS, {"action": "delete_selected", "_selected_action": job.pk, "post": "yes"})
    assert not Job.with_hidden.exists()
    assert not (data_folder / job.prefix).exists()


def test_staff_who_may_only_look_change_nothing(client, submit, model, alice):
    job = submit()
    alice.is_staff = True
    alice.save()
    alice.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    client.force_login(alice)
    assert client.get(f"{MODELS}compare/").status_code == 200
    posts = [f"{JOBS}{job.pk}/do/cancel/", f"{MODELS}{model.pk}/do/retire/", f"{MODELS}{model.pk}/export/"]
    posts += [f"{MODELS}import/", "/admin/catalogue/build/add/", "/admin/catalogue/build/fetch/"]
    assert {client.post(url).status_code for url in posts} == {403}


@pytest.mark.parametrize("rights", ["^view_", "^add_build", "^add_modelversion"])
def test_staff_are_offered_nothing_that_they_may_not_do(client, submit, small_model_path, alice, rights):
    submit()
    versions.register(small_model_path, "other")
    Build.objects.create(name="waiting")
    alice.is_staff = True
    alice.save()
    alice.user_permissions.set(Permission.objects.filter(codename__regex=rights))
    client.force_login(alice)
    seen, waiting = set(), {"/admin/"}
    while waiting:
        seen.add(url := waiting.pop())
        page = client.get(url)
        assert page.status_code == 200, url
        assert not re.search('formaction|"(cancel|retry|delete)_selected"', page.text), url
        waiting |= set(re.findall(r'href="(/admin/[^"?]*)"', page.text)) - seen
    assert any(url.endswith("/change/") for url in seen)


def test_a_model_in_use_is_not_deleted(admin_client, model, finished_job, small_model_path):
    versions.register(small_model_path, "newer", default=True)
    assert "Retire it instead" in admin_client.post(f"{MODELS}{model.pk}/delete/", {"post": "yes"}).text
    admin_client.post(f"{MODELS}{model.pk}/do/retire/")
    assert ModelVersion.objects.get(pk=model.pk).retired
    assert admin_client.get(f"{finished_job.get_absolute_url()}proteins/1/").status_code == 200


def test_an_export_imports_as_the_same_model_and_a_cut_one_is_refused(admin_client, model):
    archive = admin_client.get(f"{MODELS}{model.pk}/export/").getvalue()
    assert (
        "cut short"
        in admin_client.post(f"{MODELS}import/", {"name": "copy", "archive": io.BytesIO(archive[:-99])}).text
    )
    admin_client.post(
        f"{MODELS}import/", {"name": "copy", "archive": io.BytesIO(archive), "make_default": "on"}
    )
    assert (str(versions.choose()), versions.choose().checksum) == ("copy:1", model.checksum)


def test_an_archive_that_is_sent_twice_is_added_once(admin_client, model):
    archive = admin_client.get(f"{MODELS}{model.pk}/export/").getvalue()
    for _ in range(2):
        admin_client.post(f"{MODELS}import/", {"name": "copy", "archive": io.BytesIO(archive)})
    assert ModelVersion.objects.filter(name="copy").count() == 1


def figures(cases, **values):
    return ModelVersion(held_out=values | {"counts": dict.fromkeys(values, cases)})


def test_a_comparison_marks_only_what_is_better_beyond_chance():
    tiny = figures(3, accuracy=1.0, false_assignments=0.0)
    good = figures(2000, accuracy=0.97, false_assignments=0.01, recall=0.9)
    poor = figures(2000, accuracy=0.8, false_assignments=0.1)

    def best(*models):
        return {line.figure.title: line.best and line.best.value for line in compare(models)}

    assert best(good, poor) == {"Accuracy": 0.97, "Recall": None, "False assignments": 0.01}
    assert set(best(tiny, good).values()) == {None}


def test_an_old_models_headline_is_of_the_proteins_that_it_counts(client, model):
    bands = [
        {"band": "0-30%", "queries": 100, "accuracy": 0.5},
        {"band": "90-100%", "queries": 300, "accuracy": 1},
    ]
    ModelVersion.objects.update(held_out={"queries": 400, "accuracy": 0.992, "by_identity": bands})
    page = " ".join(strip_tags(client.get(model.get_absolute_url()).text).split())
    assert "87.5% 400 held-out proteins95% interval: 83.9% to 90.4%" in page
    assert "99.2% proteins held out at random" in page


def test_the_precision_of_passed_on_functions_is_shown_and_compared(admin_client, model):
    functions = {"go": {"closeness": 0.42, "precision": 0.913, "count": 1200}}
    functions["ec"] = {"closeness": 1, "precision": None, "count": 0}
    functions["product"] = {"closeness": 1, "precision": 0.0, "count": 2}
    ModelVersion.objects.update(held_out=model.held_out | {"functions": functions})
    for address in (model.get_absolute_url(), f"{MODELS}compare/"):
        page = admin_client.get(address).text
        assert re.search(r"(?s)Precision of GO terms.*91\.3%.*1,200", page)
        assert "EC numbers" not in page and "Precision of products" not in page


@pytest.mark.parametrize("right", ["is_active", "is_staff", "is_superuser"])
def test_the_only_administrator_cannot_give_up_a_right(admin_client, admin_user, alice, right):
    form = USER_FORM | {"username": "admin", "is_staff": "on", "is_superuser": "on"}
    del form[right]
    address = f"/admin/auth/user/{admin_user.pk}/change/"
    assert "without an administrator" in admin_client.post(address, form).text
    alice.is_staff = alice.is_superuser = True
    alice.save()
    assert admin_client.post(address, form).status_code == 302


def test_the_only_administrator_keeps_their_account_and_password(admin_client, admin_user, alice):
    users = "/admin/auth/user/"
    everyone = {"action": "delete_selected", "_selected_action": [admin_user.pk, alice.pk], "post": "yes"}
    for address, form in [
        (f"{users}{admin_user.pk}/delete/", {"post": "yes"}),
        (users, everyone),
        (f"{users}{admin_user.pk}/password/", {"usable_password": "false", "unset-password": ""}),
    ]:
        assert "without an administrator" in admin_client.post(address, form).text
    admin_user.refresh_from_db()
    assert admin_user.has_usable_password()


def test_a_password_reset_lifts_a_lock_out(admin_client, client, alice):
    def sign_in(password):
        return client.post("/account/sign-in/", {"username": "alice", "password": password}).status_code

    assert [sign_in("a wrong guess") for _ in range(6)][-1] == 429
    new = {"password1": "a new long password", "password2": "a new long password", "usable_password": "true"}
    admin_client.post(f"/admin/auth/user/{alice.pk}/password/", new)
    assert sign_in("a new long password") == 302


@pytest.mark.parametrize("limit", [0, 7])
def test_a_users_quota_is_shown_beside_their_use(admin_client, submit, alice, limit):
    submit(user=alice)
    form = USER_FORM | {"username": "alice", "quota-TOTAL_FORMS": 1, "quota-0-active_jobs": limit}
    assert (
        f"1 of {limit}<" in admin_client.post(f"/admin/auth/user/{alice.pk}/change/", form, follow=True).text
    )

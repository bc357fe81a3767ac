import io

import pytest
from django.contrib.auth.models import Permission

from ratvec_site.catalogue import versions
from ratvec_site.catalogue.measures import compare
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs.models import Job

MODELS, JOBS = "/admin/catalogue/modelversion/", "/admin/jobs/job/"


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


def test_a_comparison_marks_the_best_of_each_figure():
    first = ModelVersion(held_out={"accuracy": 0.9, "false_assignments": 0.1, "recall": 0.5})
    second = ModelVersion(held_out={"accuracy": 0.8, "false_assignments": 0.0, "recall": None})
    best = {line.name: line.best for line in compare([first, second])}
    assert (best["Accuracy"], best["False assignments"], best["Recall"]) == (0.9, 0.0, None)


@pytest.mark.parametrize("limit", [0, 7])
def test_a_users_quota_is_shown_beside_their_use(admin_client, submit, alice, limit):
    submit(user=alice)
    form = {"username": "alice", "is_active": "on", "date_joined_0": "2026-01-01", "date_joined_1": "00:00"}
    form |= {"quota-TOTAL_FORMS": 1, "quota-INITIAL_FORMS": 0, "quota-0-active_jobs": limit}
    form |= {"tokens-TOTAL_FORMS": 0, "tokens-INITIAL_FORMS": 0}
    assert (
        f"1 of {limit}<" in admin_client.post(f"/admin/auth/user/{alice.pk}/change/", form, follow=True).text
    )

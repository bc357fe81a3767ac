"""On PostgreSQL, which is stricter than SQLite about changing rows and tables together."""

UPGRADE = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from ratvec_site import database
from ratvec_site.jobs.models import Job

old = MigrationExecutor(connection).migrate([("jobs", "0001_initial")]).apps.get_model
same = {
    "model": old("catalogue.ModelVersion").objects.create(name="a", version=1, proteins=1, families=1),
    "lane": old("jobs.Lane").objects.create(key="a"),
    "owner": old("auth.User").objects.create(username="alice"),
    "status": "finished",
}
old("jobs.Job").objects.create(neighbours=3, sensitive=True, shared=True, **same)
old("jobs.Job").objects.create(**same)
database.migrate()
for job in Job.objects.reverse():
    keeps_link = job.share_url == job.get_absolute_url()
    print(job.options.neighbours, job.options.sensitive, job.model_key == job.model.key, keeps_link)
"""


def test_released_jobs_keep_their_options_and_model_and_only_live_links(new_service):
    with new_service("postgres") as service:
        assert service.python(UPGRADE).splitlines() == ["3 True True True", "5 False True False"]

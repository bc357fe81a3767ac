"""Any private job may once have been shared, and sharing it again must not revive that link."""

import uuid
from typing import Any

from django.db import migrations


def give_new_links(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("jobs", "Job")._base_manager
    for number in list(jobs.filter(owner__isnull=False, shared=False).values_list("pk", flat=True)):
        jobs.filter(pk=number).update(share_id=uuid.uuid4())


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_samples_links_and_emails")]

    operations = [migrations.RunPython(give_new_links)]

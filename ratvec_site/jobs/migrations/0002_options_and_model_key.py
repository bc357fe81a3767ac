from typing import Any

from django.db import migrations, models
from django.db.models import OuterRef, Subquery

from classifier.core.options import Options
from ratvec_site.jobs.fields import OptionsField


def fill(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("jobs", "Job")._base_manager.order_by()
    for chosen in list(jobs.values("neighbours", "sensitive").distinct()):
        jobs.filter(**chosen).update(options=chosen)
    versions = apps.get_model("catalogue", "ModelVersion")._base_manager
    jobs.update(model_key=Subquery(versions.filter(pk=OuterRef("model")).order_by().values("key")))
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table that has checks pending.


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AddField("job", "options", OptionsField(default=Options, editable=False)),
        migrations.AddField("job", "model_key", models.UUIDField(null=True)),
        migrations.RunPython(fill),
        migrations.AlterField("job", "model_key", models.UUIDField(db_index=True, editable=False)),
        migrations.RemoveField("job", "neighbours"),
        migrations.RemoveField("job", "sensitive"),
    ]

from typing import Any

from django.db import migrations


def mark_fetches(apps: Any, schema_editor: Any) -> None:
    """A build with no uploads was a fetch of Swiss-Prot."""
    apps.get_model("catalogue", "Build").objects.filter(uploads=[]).update(kind="swissprot")


class Migration(migrations.Migration):
    dependencies = [("catalogue", "0002_rebuilds_and_previews")]

    operations = [migrations.RunPython(mark_fetches, migrations.RunPython.noop)]

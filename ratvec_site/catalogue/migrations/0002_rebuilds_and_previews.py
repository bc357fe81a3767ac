import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="build",
            name="base",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="catalogue.modelversion",
            ),
        ),
        migrations.AddField(
            model_name="build",
            name="confirmed",
            field=models.BooleanField(default=True, editable=False),
        ),
        migrations.AddField(
            model_name="build",
            name="kind",
            field=models.CharField(
                choices=[
                    ("files", "Files"),
                    ("swissprot", "Swiss-Prot"),
                    ("pfam", "Pfam"),
                    ("starter", "Starter"),
                    ("rebuild", "Rebuild"),
                ],
                default="files",
                editable=False,
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="build",
            name="layout",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="build",
            name="preview",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="former_keys",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="profiles",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="recipe",
            field=models.CharField(blank=True, editable=False, max_length=20),
        ),
    ]

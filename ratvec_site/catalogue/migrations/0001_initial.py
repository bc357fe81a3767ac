import uuid

import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._-]{0,59}\\Z",
                                "A model's name has up to 60 letters, digits, dots, hyphens or underscores, and starts with a letter or a digit.",
                            )
                        ],
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("key", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="added")),
                ("is_default", models.BooleanField(default=False, verbose_name="default")),
                ("default_since", models.DateTimeField(editable=False, null=True)),
                ("retired", models.BooleanField(default=False)),
                ("method", models.CharField(max_length=20)),
                ("checksum", models.CharField(max_length=64)),
                ("proteins", models.PositiveIntegerField()),
                ("families", models.PositiveIntegerField()),
                ("source", models.JSONField(default=dict)),
                ("held_out", models.JSONField(default=dict)),
            ],
            options={
                "verbose_name": "model",
                "ordering": ["-is_default", "name", "-version"],
                "constraints": [
                    models.UniqueConstraint(fields=("name", "version"), name="one_model_a_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("is_default", True)),
                        fields=("is_default",),
                        name="one_default_model",
                    ),
                ],
            },
        ),
    ]

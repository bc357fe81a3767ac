import uuid

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Series",
            fields=[
                ("name", models.CharField(max_length=60, primary_key=True, serialize=False)),
                ("versions", models.PositiveIntegerField(default=0)),
            ],
        ),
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
                                "Start with a letter or digit, and use up to 60 of: A-Z a-z 0-9 . _ -",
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
        migrations.CreateModel(
            name="Build",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="waiting",
                        editable=False,
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0, editable=False)),
                ("failures", models.PositiveIntegerField(default=0, editable=False)),
                ("crashes", models.PositiveIntegerField(default=0, editable=False)),
                ("worker_key", models.CharField(blank=True, editable=False, max_length=32)),
                ("pid", models.PositiveIntegerField(default=0, editable=False)),
                ("beat_at", models.DateTimeField(editable=False, null=True)),
                (
                    "name",
                    models.CharField(
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._-]{0,59}\\Z",
                                "Start with a letter or digit, and use up to 60 of: A-Z a-z 0-9 . _ -",
                            )
                        ],
                    ),
                ),
                (
                    "method",
                    models.CharField(
                        choices=[("default", "default"), ("paper", "paper")], default="default", max_length=20
                    ),
                ),
                ("make_default", models.BooleanField(default=False)),
                ("key", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("uploads", models.JSONField(default=list, editable=False)),
                ("source", models.JSONField(default=dict, editable=False)),
                ("step", models.TextField(blank=True, editable=False)),
                ("share", models.FloatField(default=0, editable=False)),
                ("error", models.TextField(blank=True, editable=False)),
                ("report", models.JSONField(default=list, editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="submitted")),
                ("ended_at", models.DateTimeField(editable=False, null=True, verbose_name="ended")),
                (
                    "model",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="catalogue.modelversion",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
    ]

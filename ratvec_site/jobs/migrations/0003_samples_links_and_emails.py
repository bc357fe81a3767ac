import uuid

import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_options_and_model_key"),
    ]

    operations = [
        migrations.AddField(
            model_name="chunk",
            name="in_classifier",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="job",
            name="bytes",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="job",
            name="share_id",
            field=models.UUIDField(editable=False, null=True, unique=True),
        ),
        migrations.CreateModel(
            name="Notice",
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
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=10,
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("due_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("job", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="jobs.job")),
            ],
            options={
                "indexes": [models.Index(fields=["state"], name="jobs_notice_state_32d0aa_idx")],
            },
        ),
        migrations.CreateModel(
            name="Sample",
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
                ("position", models.PositiveIntegerField()),
                ("name", models.TextField()),
                ("input_file", models.CharField(blank=True, max_length=200)),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("step", models.TextField(blank=True)),
                ("share", models.FloatField(default=0)),
                ("kind", models.CharField(blank=True, max_length=20)),
                ("taken", models.TextField(blank=True)),
                ("refusal", models.TextField(blank=True)),
                ("empty", models.BooleanField(default=False)),
                ("parts", models.JSONField(default=list)),
                ("total", models.PositiveIntegerField(default=0)),
                ("first", models.PositiveIntegerField(default=0)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="samples",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "indexes": [
                    models.Index(fields=["state", "job", "position"], name="jobs_sample_state_634daa_idx")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("job", "position"), name="one_sample_a_position")
                ],
            },
        ),
    ]

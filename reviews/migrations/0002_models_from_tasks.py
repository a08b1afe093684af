"""These models move here from `tasks`. Their tables stay as they are."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0001_initial"),
        ("tasks", "0007_require_checkouts"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="LineComment",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "task",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="comments",
                                to="tasks.task",
                            ),
                        ),
                        (
                            "scope",
                            models.CharField(
                                blank=True,
                                help_text="Empty for the task's own diff.",
                                max_length=40,
                            ),
                        ),
                        ("path", models.TextField()),
                        (
                            "line",
                            models.PositiveIntegerField(
                                blank=True, help_text="Empty for the whole file.", null=True
                            ),
                        ),
                        ("on_removed_line", models.BooleanField(default=False)),
                        (
                            "code",
                            models.TextField(blank=True, help_text="The line as it read then."),
                        ),
                        ("text", models.TextField()),
                        (
                            "by_model",
                            models.CharField(
                                blank=True, help_text="The agent that wrote it.", max_length=100
                            ),
                        ),
                        (
                            "is_chosen",
                            models.BooleanField(
                                default=True, help_text="A model's is sent only once chosen."
                            ),
                        ),
                    ],
                    options={
                        "db_table": "tasks_linecomment",
                        "ordering": [
                            "path",
                            models.OrderBy(models.F("line"), nulls_first=True),
                            "pk",
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="SecondOpinion",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "task",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="second_opinions",
                                to="tasks.task",
                            ),
                        ),
                        (
                            "scope",
                            models.CharField(
                                blank=True, help_text="That of its comments.", max_length=40
                            ),
                        ),
                        ("agent", models.CharField(max_length=40)),
                        ("agent_label", models.CharField(max_length=100)),
                        ("base", models.CharField(max_length=64)),
                        ("tree", models.CharField(max_length=64)),
                        (
                            "state",
                            models.CharField(
                                choices=[
                                    ("waiting", "Waiting"),
                                    ("running", "Running"),
                                    ("done", "Done"),
                                    ("failed", "Failed"),
                                ],
                                db_index=True,
                                default="waiting",
                                max_length=10,
                            ),
                        ),
                        ("outcome", models.TextField(blank=True)),
                    ],
                    options={
                        "db_table": "tasks_secondopinion",
                        "ordering": ["pk"],
                        "constraints": [
                            models.CheckConstraint(
                                condition=models.Q(
                                    ("state__in", ["waiting", "running", "done", "failed"])
                                ),
                                name="secondopinion_state_is_known",
                            )
                        ],
                    },
                ),
            ],
        ),
    ]

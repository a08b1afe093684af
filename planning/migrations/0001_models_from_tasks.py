"""These models move here from `tasks`. Their tables stay as they are."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tasks", "0007_require_checkouts"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Automation",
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
                            "suggestion_policy",
                            models.CharField(
                                choices=[
                                    ("ask_first", "Ask me first"),
                                    ("auto", "File them unasked"),
                                ],
                                default="ask_first",
                                max_length=10,
                            ),
                        ),
                        ("background_jobs", models.BooleanField(default=True)),
                        (
                            "recap_mode",
                            models.CharField(
                                choices=[
                                    ("automatic", "Automatically"),
                                    ("on_open", "When I open the project"),
                                    ("off", "Only when I ask"),
                                ],
                                default="automatic",
                                max_length=10,
                            ),
                        ),
                        (
                            "notify_urls",
                            models.TextField(blank=True, help_text="Apprise URLs, one to a line."),
                        ),
                        (
                            "notify_error",
                            models.TextField(blank=True, help_text="Why the last sending failed."),
                        ),
                    ],
                    options={
                        "verbose_name_plural": "automation",
                        "db_table": "tasks_automation",
                        "constraints": [
                            models.CheckConstraint(
                                condition=models.Q(("pk", 1)), name="one_automation_row"
                            ),
                            models.CheckConstraint(
                                condition=models.Q(
                                    ("suggestion_policy__in", ["ask_first", "auto"])
                                ),
                                name="automation_suggestion_policy_is_known",
                            ),
                            models.CheckConstraint(
                                condition=models.Q(
                                    ("recap_mode__in", ["automatic", "on_open", "off"])
                                ),
                                name="automation_recap_mode_is_known",
                            ),
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Writeup",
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
                            "project",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="writeups",
                                to="projects.project",
                            ),
                        ),
                        (
                            "kind",
                            models.CharField(
                                choices=[("recap", "Recap"), ("context", "Context draft")],
                                max_length=10,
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
                                ],
                                default="waiting",
                                max_length=10,
                            ),
                        ),
                        (
                            "text",
                            models.TextField(
                                blank=True, help_text="Kept until another has been written."
                            ),
                        ),
                        ("error", models.TextField(blank=True)),
                        ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                        ("written_at", models.DateTimeField(blank=True, null=True)),
                    ],
                    options={
                        "db_table": "tasks_writeup",
                        "constraints": [
                            models.CheckConstraint(
                                condition=models.Q(("kind__in", ["recap", "context"])),
                                name="writeup_kind_is_known",
                            ),
                            models.CheckConstraint(
                                condition=models.Q(
                                    ("state__in", ["waiting", "running", "done", "failed"])
                                ),
                                name="writeup_state_is_known",
                            ),
                            models.UniqueConstraint(
                                fields=("project", "kind"), name="one_writeup_of_each_kind"
                            ),
                        ],
                    },
                ),
            ],
        ),
    ]

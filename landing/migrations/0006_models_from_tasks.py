"""These models move here from `tasks`. Their tables stay as they are."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("landing_queue", "0005_request_fields"),
        ("tasks", "0007_require_checkouts"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="PullRequest",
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
                                related_name="pull_requests",
                                to="tasks.task",
                            ),
                        ),
                        ("url", models.URLField(max_length=500)),
                        (
                            "state",
                            models.CharField(
                                choices=[
                                    ("open", "Open"),
                                    ("merged", "Merged"),
                                    ("closed", "Closed"),
                                ],
                                default="open",
                                max_length=10,
                            ),
                        ),
                        ("base_branch", models.CharField(max_length=255)),
                        (
                            "head",
                            models.CharField(
                                help_text="The commit that was last pushed from here.",
                                max_length=64,
                            ),
                        ),
                        (
                            "seen_head",
                            models.CharField(
                                blank=True, help_text="What ended its auto-merge.", max_length=64
                            ),
                        ),
                        ("tree", models.CharField(max_length=64)),
                        ("additions", models.PositiveIntegerField(default=0)),
                        ("deletions", models.PositiveIntegerField(default=0)),
                        ("checks", models.JSONField(blank=True, default=list)),
                        ("failing_since", models.DateTimeField(blank=True, null=True)),
                        ("auto_merge", models.BooleanField(default=False)),
                        (
                            "note",
                            models.TextField(
                                blank=True, help_text="What the last look at it found amiss."
                            ),
                        ),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                    ],
                    options={
                        "db_table": "tasks_pullrequest",
                        "ordering": ["pk"],
                        "constraints": [
                            models.CheckConstraint(
                                condition=models.Q(("state__in", ["open", "merged", "closed"])),
                                name="pullrequest_state_is_known",
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Landing",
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
                                related_name="landings",
                                to="tasks.task",
                            ),
                        ),
                        (
                            "state",
                            models.CharField(
                                choices=[
                                    ("pending", "Pending"),
                                    ("landed", "Landed"),
                                    ("failed", "Failed"),
                                    (
                                        "cleaning",
                                        "Failed, and its files are still to be taken back",
                                    ),
                                ],
                                default="pending",
                                max_length=10,
                            ),
                        ),
                        ("base_branch", models.CharField(max_length=255)),
                        (
                            "tree",
                            models.CharField(
                                blank=True,
                                help_text="The tree that the diff showed.",
                                max_length=64,
                            ),
                        ),
                        (
                            "head",
                            models.CharField(
                                blank=True,
                                help_text="The task's commit of that tree.",
                                max_length=64,
                            ),
                        ),
                        ("base_before", models.CharField(blank=True, max_length=64)),
                        (
                            "commit",
                            models.CharField(
                                blank=True, help_text="Stored before the base moves.", max_length=64
                            ),
                        ),
                        (
                            "persons_checkout",
                            models.TextField(
                                blank=True,
                                help_text="Where the base's files were about to be written.",
                            ),
                        ),
                        (
                            "own_paths",
                            models.JSONField(
                                blank=True,
                                default=list,
                                help_text="The person's own edits there, on paths that it changes.",
                            ),
                        ),
                        (
                            "pull_request",
                            models.ForeignKey(
                                blank=True,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="landing_queue.pullrequest",
                            ),
                        ),
                        (
                            "has_other_commits",
                            models.BooleanField(
                                default=False,
                                help_text="Whether someone else had pushed on top of its head.",
                            ),
                        ),
                        ("additions", models.PositiveIntegerField(default=0)),
                        ("deletions", models.PositiveIntegerField(default=0)),
                        ("error", models.TextField(blank=True)),
                        (
                            "cleanup_error",
                            models.TextField(
                                blank=True, help_text="Why its files are still in the checkout."
                            ),
                        ),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                    ],
                    options={
                        "db_table": "tasks_landing",
                        "ordering": ["pk"],
                        "constraints": [
                            models.CheckConstraint(
                                condition=models.Q(
                                    ("state__in", ["pending", "landed", "failed", "cleaning"])
                                ),
                                name="landing_state_is_known",
                            ),
                            models.UniqueConstraint(
                                condition=models.Q(("state", "pending")),
                                fields=("task",),
                                name="one_pending_landing_per_task",
                            ),
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="ComingConflict",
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
                                related_name="+",
                                to="tasks.task",
                            ),
                        ),
                        (
                            "other",
                            models.ForeignKey(
                                blank=True,
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="tasks.task",
                            ),
                        ),
                        ("paths", models.JSONField()),
                    ],
                    options={
                        "db_table": "tasks_clash",
                        "ordering": ["pk"],
                    },
                ),
                migrations.CreateModel(
                    name="ConflictScan",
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
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="projects.project",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "tasks_radarrequest",
                    },
                ),
            ],
        ),
    ]

"""These models move here from `tasks`. Their tables stay as they are."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tasks", "0007_require_checkouts"),
        ("worktrees", "0001_initial"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Checkpoint",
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
                            "checkout",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="checkpoints",
                                to="worktrees.checkout",
                            ),
                        ),
                        ("reason", models.CharField(max_length=100)),
                        (
                            "commit",
                            models.CharField(
                                help_text="Its first parent is where the branch stood.",
                                max_length=64,
                            ),
                        ),
                        ("tree", models.CharField(max_length=64)),
                        ("head", models.CharField(max_length=64)),
                        (
                            "stack_base",
                            models.CharField(
                                blank=True, help_text="Its checkout's, at the time.", max_length=64
                            ),
                        ),
                        (
                            "left_out",
                            models.JSONField(
                                blank=True,
                                default=list,
                                help_text="Untracked files over the size limit.",
                            ),
                        ),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                    ],
                    options={
                        "db_table": "tasks_checkpoint",
                        "ordering": ["pk"],
                    },
                ),
                migrations.CreateModel(
                    name="ViewedFile",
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
                            "checkout",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="viewed_files",
                                to="worktrees.checkout",
                            ),
                        ),
                        ("path", models.TextField()),
                        ("blob", models.CharField(blank=True, max_length=64)),
                    ],
                    options={
                        "db_table": "tasks_viewedfile",
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("checkout", "path"), name="one_mark_per_file"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="WorktreePreferences",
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
                        ("reclaim_on_landing", models.BooleanField(default=False)),
                        (
                            "reclaim_after_days",
                            models.PositiveSmallIntegerField(blank=True, null=True),
                        ),
                        (
                            "editor",
                            models.CharField(
                                choices=[
                                    ("vscode", "VS Code"),
                                    ("cursor", "Cursor"),
                                    ("zed", "Zed"),
                                    ("idea", "IntelliJ IDEA"),
                                ],
                                default="vscode",
                                max_length=10,
                            ),
                        ),
                    ],
                    options={
                        "verbose_name_plural": "worktree preferences",
                        "db_table": "tasks_worktreepreferences",
                        "constraints": [
                            models.CheckConstraint(
                                condition=models.Q(("pk", 1)), name="one_worktree_preferences_row"
                            )
                        ],
                    },
                ),
            ],
        ),
    ]

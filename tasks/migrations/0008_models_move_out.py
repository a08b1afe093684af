"""These models now belong to other apps. Their tables stay as they are."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("dashboard", "0001_models_from_tasks"),
        ("landing_queue", "0006_models_from_tasks"),
        ("planning", "0001_models_from_tasks"),
        ("reviews", "0002_models_from_tasks"),
        ("tasks", "0007_require_checkouts"),
        ("worktrees", "0002_models_from_tasks"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    model_name="turn",
                    name="before",
                    field=models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="worktrees.checkpoint",
                    ),
                ),
                migrations.AlterField(
                    model_name="turn",
                    name="after",
                    field=models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="worktrees.checkpoint",
                    ),
                ),
                migrations.AlterField(
                    model_name="message",
                    name="undo",
                    field=models.ForeignKey(
                        blank=True,
                        help_text="The files from before what this notice tells of.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="worktrees.checkpoint",
                    ),
                ),
                migrations.DeleteModel(
                    name="Checkpoint",
                ),
                migrations.DeleteModel(
                    name="ViewedFile",
                ),
                migrations.DeleteModel(
                    name="WorktreePreferences",
                ),
                migrations.DeleteModel(
                    name="Automation",
                ),
                migrations.DeleteModel(
                    name="Writeup",
                ),
                migrations.DeleteModel(
                    name="LineComment",
                ),
                migrations.DeleteModel(
                    name="SecondOpinion",
                ),
                migrations.DeleteModel(
                    name="Landing",
                ),
                migrations.DeleteModel(
                    name="PullRequest",
                ),
                migrations.DeleteModel(
                    name="Clash",
                ),
                migrations.DeleteModel(
                    name="RadarRequest",
                ),
                migrations.DeleteModel(
                    name="SentNotification",
                ),
            ],
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("landing_queue", "0002_commit_count"),
        ("reviews", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="entry",
            name="entry_state_is_known",
        ),
        migrations.RenameModel(
            old_name="Entry",
            new_name="LandingRequest",
        ),
        migrations.AlterModelOptions(
            name="landingrequest",
            options={"ordering": ["position", "pk"]},
        ),
        migrations.RenameField(
            model_name="landingrequest",
            old_name="run",
            new_name="check_run",
        ),
        migrations.AddField(
            model_name="landingrequest",
            name="route",
            field=models.CharField(
                choices=[
                    ("queue", "Through the queue"),
                    ("merge", "Merge now"),
                    ("open_pull_request", "Open or update a pull request"),
                    ("merge_pull_request", "Merge a pull request"),
                ],
                default="queue",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="landingrequest",
            name="base",
            field=models.CharField(
                blank=True, help_text="Where the shown diff starts.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="landingrequest",
            name="steps",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Each step's task, commit, tree, epoch and line counts.",
            ),
        ),
        migrations.AddField(
            model_name="landingrequest",
            name="submission",
            field=models.ForeignKey(
                blank=True,
                help_text="The accepted revision whose Merge button made it.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="reviews.submission",
            ),
        ),
        migrations.AddField(
            model_name="landingrequest",
            name="auto_merge",
            field=models.BooleanField(
                default=False,
                help_text="Whether the forge may wait for its own checks and reviews.",
            ),
        ),
        migrations.AddConstraint(
            model_name="landingrequest",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("state__in", ["queued", "running", "at_forge", "landed", "failed", "removed"])
                ),
                name="landingrequest_state_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="landingrequest",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("route__in", ["queue", "merge", "open_pull_request", "merge_pull_request"])
                ),
                name="landingrequest_route_is_known",
            ),
        ),
    ]

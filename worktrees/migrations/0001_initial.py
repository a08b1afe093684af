import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import worktrees.models.checkout


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_real_repositories"),
    ]

    operations = [
        migrations.CreateModel(
            name="Checkout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checkouts",
                        to="projects.project",
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=worktrees.models.checkout.new_key,
                        help_text="Names its refs, in a repository that instances may share.",
                        max_length=12,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("absent", "No folder"),
                            (
                                "disposable",
                                "Its folder holds no work, and may be half made or half removed",
                            ),
                            ("needs_setup", "Checked out, but not yet set up"),
                            ("ready", "Ready"),
                        ],
                        default="absent",
                        max_length=20,
                    ),
                ),
                ("path", models.TextField(blank=True)),
                (
                    "removal_error",
                    models.TextField(
                        blank=True,
                        help_text="Why its folder was last not reclaimed, trashed or deleted.",
                    ),
                ),
                (
                    "content_epoch",
                    models.PositiveIntegerField(
                        default=0, help_text="Counts the operations that may change its files."
                    ),
                ),
                (
                    "copied_files",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="The digest of each ignored file, as it was copied in.",
                    ),
                ),
                (
                    "branch",
                    models.CharField(
                        blank=True, help_text="Empty until it is cut.", max_length=255
                    ),
                ),
                (
                    "chosen_branch",
                    models.CharField(
                        blank=True,
                        help_text="The name that the person chose for the branch.",
                        max_length=255,
                    ),
                ),
                (
                    "commit_message",
                    models.TextField(
                        blank=True,
                        help_text="The last one given, to offer to a hook that refuses the default.",
                    ),
                ),
                (
                    "pushed_head",
                    models.CharField(
                        blank=True,
                        help_text="The commit last pushed for a pull request.",
                        max_length=64,
                    ),
                ),
                ("base_branch", models.CharField(blank=True, max_length=255)),
                (
                    "has_own_base",
                    models.BooleanField(default=False, help_text="One other than the project's."),
                ),
                (
                    "stack_base",
                    models.CharField(
                        blank=True,
                        help_text="The commit of another checkout that it is stacked on.",
                        max_length=64,
                    ),
                ),
                (
                    "landed_head",
                    models.CharField(
                        blank=True, help_text="Its last commit to land.", max_length=64
                    ),
                ),
                (
                    "landed_commit",
                    models.CharField(blank=True, help_text="What that landed as.", max_length=64),
                ),
                ("landed_on", models.CharField(blank=True, max_length=255)),
                (
                    "inherited_head",
                    models.CharField(
                        blank=True,
                        help_text="The last commit to land of the work it is stacked on.",
                        max_length=64,
                    ),
                ),
                (
                    "inherited_commit",
                    models.CharField(blank=True, help_text="What that landed as.", max_length=64),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("state__in", ["absent", "disposable", "needs_setup", "ready"])
                        ),
                        name="checkout_state_is_known",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Preparation",
            fields=[
                (
                    "checkout",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="worktrees.checkout",
                    ),
                ),
                (
                    "files",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="By path, each content that it has left, and what it hides.",
                    ),
                ),
                (
                    "repositories",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="By path, a digest of the edits that it left inside.",
                    ),
                ),
                (
                    "submodules",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="By path, where each last agreed with the index.",
                    ),
                ),
                (
                    "started_from",
                    models.CharField(
                        blank=True,
                        help_text="The files' tree before it, until it has been recorded.",
                        max_length=64,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SharedChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shared_changes",
                        to="worktrees.checkout",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("new", "New"), ("kept", "Kept"), ("put_back", "Put back")],
                        default="new",
                        max_length=10,
                    ),
                ),
                ("summary", models.TextField()),
                (
                    "marks",
                    models.JSONField(
                        default=list, help_text="A digest of each change, to report it once."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["pk"],
                "indexes": [models.Index(fields=["state"], name="worktrees_s_state_b88250_idx")],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("state__in", ["new", "kept", "put_back"])),
                        name="sharedchange_state_is_known",
                    )
                ],
            },
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tasks", "0004_purges_and_stacked_checkpoints"),
        ("worktrees", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="task",
            name="checkout",
            field=models.OneToOneField(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="task",
                to="worktrees.checkout",
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="trash_state",
            field=models.CharField(
                choices=[
                    ("kept", "Not in the trash"),
                    ("moving", "Its files are being moved to the trash, or back"),
                    ("trashed", "In the trash"),
                    ("purging", "Being deleted for good"),
                ],
                default="kept",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="checkout",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="checkpoints",
                to="worktrees.checkout",
            ),
        ),
        migrations.AddField(
            model_name="viewedfile",
            name="checkout",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="viewed_files",
                to="worktrees.checkout",
            ),
        ),
        migrations.RenameField(
            model_name="landing",
            old_name="checkout",
            new_name="persons_checkout",
        ),
        migrations.AddField(
            model_name="landing",
            name="cleanup_error",
            field=models.TextField(
                blank=True, help_text="Why its files are still in the checkout."
            ),
        ),
        migrations.RemoveConstraint(
            model_name="landing",
            name="landing_state_is_known",
        ),
        migrations.AddConstraint(
            model_name="landing",
            constraint=models.CheckConstraint(
                condition=models.Q(("state__in", ["pending", "landed", "failed", "cleaning"])),
                name="landing_state_is_known",
            ),
        ),
    ]

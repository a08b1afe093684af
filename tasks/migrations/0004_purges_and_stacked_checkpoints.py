from django.db import migrations, models


def mark_failed_purges(apps, schema_editor):
    tasks = apps.get_model("tasks", "Task")._base_manager.using(schema_editor.connection.alias)
    failed = tasks.filter(trash_note__startswith="Its files could not be removed:")
    failed.update(is_being_purged=True)


class Migration(migrations.Migration):
    dependencies = [
        ("tasks", "0003_scrap_folders"),
    ]

    operations = [
        migrations.AddField(
            model_name="task",
            name="is_being_purged",
            field=models.BooleanField(
                default=False,
                help_text="Deleting it for good has begun, and the sweep finishes that.",
            ),
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="stack_base",
            field=models.CharField(blank=True, help_text="Its task's, at the time.", max_length=64),
        ),
        migrations.RunPython(mark_failed_purges, migrations.RunPython.noop),
    ]

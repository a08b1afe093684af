from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("landing_queue", "0004_fill_landing_requests"),
    ]

    operations = [
        migrations.AlterField(
            model_name="landingrequest",
            name="commit_count",
            field=models.PositiveIntegerField(
                default=0, help_text="How many of that commit's history the base lacked then."
            ),
        ),
        migrations.AlterField(
            model_name="landingrequest",
            name="epoch",
            field=models.PositiveIntegerField(
                default=0, help_text="Its checkout's, when it failed."
            ),
        ),
        migrations.AlterField(
            model_name="landingrequest",
            name="position",
            field=models.PositiveIntegerField(default=0, help_text="In the queue."),
        ),
        migrations.AlterField(
            model_name="landingrequest",
            name="state",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("at_forge", "At the forge"),
                    ("landed", "Landed"),
                    ("failed", "Failed"),
                    ("removed", "Removed"),
                ],
                db_index=True,
                default="queued",
                max_length=10,
            ),
        ),
    ]

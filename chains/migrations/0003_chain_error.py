from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chains", "0002_real_repositories"),
        ("landing_queue", "0004_fill_landing_requests"),
    ]

    operations = [
        migrations.AddField(
            model_name="chain",
            name="error",
            field=models.TextField(
                blank=True,
                help_text="Why the worker could not go on. It waits until the person continues.",
            ),
        ),
        migrations.DeleteModel(
            name="StackLanding",
        ),
    ]

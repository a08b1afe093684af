from django.db import migrations


def fill_reply_text(apps, schema_editor):
    cards = apps.get_model("tasks", "Card").objects
    for pk, replies in cards.filter(state="answered").values_list("pk", "replies"):
        if replies:
            cards.filter(pk=pk).update(reply_text="\n".join(replies))


class Migration(migrations.Migration):
    dependencies = [("tasks", "0011_cli_habits")]

    operations = [migrations.RunPython(fill_reply_text, migrations.RunPython.noop)]

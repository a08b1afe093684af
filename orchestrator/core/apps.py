import django_stubs_ext
from django.apps import AppConfig

# Lets annotations such as ModelAdmin[Task] be evaluated.
django_stubs_ext.monkeypatch()


class CoreConfig(AppConfig):
    name = "orchestrator.core"

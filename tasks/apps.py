from django.apps import AppConfig
from django.db.models.signals import post_migrate


class TasksConfig(AppConfig):
    name = "tasks"

    def ready(self) -> None:
        from tasks import registrations
        from tasks.planning import search

        registrations.register()
        post_migrate.connect(search.install_index, sender=self)

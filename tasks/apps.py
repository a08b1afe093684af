from django.apps import AppConfig
from django.db.models.signals import post_migrate


class TasksConfig(AppConfig):
    name = "tasks"

    def ready(self) -> None:
        from tasks import registrations
        from tasks.planning import search_index

        registrations.register()
        post_migrate.connect(search_index.install, sender=self)

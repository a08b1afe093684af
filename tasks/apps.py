from django.apps import AppConfig


class TasksConfig(AppConfig):
    name = "tasks"

    def ready(self) -> None:
        from agents.actions import AFTER_RECONNECT
        from tasks.turns.failures import resume_after_reconnect

        AFTER_RECONNECT.append(resume_after_reconnect)

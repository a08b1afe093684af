from django.apps import AppConfig


class TerminalConfig(AppConfig):
    name = "terminal"

    def ready(self) -> None:
        from tasks import hooks
        from terminal import shells

        hooks.BEFORE_REMOVAL += [shells.end_all_in]

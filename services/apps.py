from django.apps import AppConfig


class ServicesConfig(AppConfig):
    name = "services"

    def ready(self) -> None:
        from agents import tools
        from services import actions, views
        from services.tools import EXPOSE_SERVICE, port_paragraph
        from tasks import hooks

        tools.REGISTRY += [EXPOSE_SERVICE]
        hooks.PROMPT_SECTIONS += [port_paragraph]
        hooks.BEFORE_REMOVAL += [actions.remove_all_in]
        hooks.PANES += [views.preview_pane]

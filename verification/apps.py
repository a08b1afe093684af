from django.apps import AppConfig


class VerificationConfig(AppConfig):
    name = "verification"

    def ready(self) -> None:
        from tasks import hooks

        hooks.ABOVE_THE_DIFF += ["verification/result.html#of-the-diff"]

from django.apps import AppConfig


class ChecksConfig(AppConfig):
    name = "checks"
    label = "verification"  # stored databases know its tables and migrations by this name
    verbose_name = "Checks"

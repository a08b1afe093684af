from django.apps import AppConfig


class LandingConfig(AppConfig):
    name = "landing"
    label = "landing_queue"  # stored databases know its tables and migrations by this name
    verbose_name = "Landing"

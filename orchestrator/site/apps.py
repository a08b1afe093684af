from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "orchestrator.site"

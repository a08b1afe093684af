from django.contrib import admin
from django.urls import include, path

from hosting import idleness
from orchestrator.core.api import route

admin.autodiscover()

urlpatterns = [
    path("", include("dashboard.urls")),
    path("", include("automations.urls")),
    path("", include("landing.urls")),
    path("", include("chains.urls")),
    path("", include("services.urls")),
    path("", include("terminal.urls")),
    path("", include("reviews.urls")),
    path("", include("planning.urls")),
    path("", include("checks.urls")),
    path("", include("tasks.urls")),
    path("", include("projects.urls")),
    path("", include("agents.urls")),
    route("api/instance/idle", GET=idleness.report),
    path("admin/", admin.site.urls),
]

handler400 = "orchestrator.core.responses.bad_request"
handler404 = "orchestrator.core.responses.not_found"
handler500 = "orchestrator.core.responses.server_error"

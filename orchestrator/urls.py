from django.contrib import admin
from django.urls import include, path

admin.autodiscover()

urlpatterns = [
    path("", include("orchestrator.site.urls")),
    path("", include("landing_queue.urls")),
    path("", include("verification.urls")),
    path("", include("chains.urls")),
    path("", include("services.urls")),
    path("", include("terminal.urls")),
    path("", include("reviews.urls")),
    path("", include("tasks.urls")),
    path("", include("projects.urls")),
    path("", include("agents.urls")),
    path("admin/", admin.site.urls),
]

handler400 = "orchestrator.core.responses.bad_request"
handler404 = "orchestrator.core.responses.not_found"
handler500 = "orchestrator.core.responses.server_error"

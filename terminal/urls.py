from django.http import HttpRequest, HttpResponse

from orchestrator.core.api import route
from orchestrator.core.responses import done
from terminal import shells


def close_shell(request: HttpRequest, shell_id: str) -> HttpResponse:
    if shell := shells.get(shell_id):
        shell.end()
    return done()


urlpatterns = [route("shells/<slug:shell_id>", "shell", DELETE=close_shell)]

from django.http import HttpRequest, HttpResponse

from agents import connections


def check_again(request: HttpRequest) -> HttpResponse:
    connections.mark_unchecked()
    connections.ensure_checked()
    return HttpResponse(status=204)

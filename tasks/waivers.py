from django.http import HttpRequest

from orchestrator.core import gate
from orchestrator.core.errors import BadInput

DISPOSITION = "waive_and_delete"


def person_who_waives(request: HttpRequest) -> str:
    """Nobody, unless the request asks to set required reviews aside."""
    if (asked := request.GET.get("review_disposition")) is None:
        return ""
    if asked != DISPOSITION:
        raise BadInput("invalid", f"review_disposition: the only one is {DISPOSITION}.")
    return gate.person(request)

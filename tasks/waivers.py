from django.http import HttpRequest

from orchestrator.core import gate
from orchestrator.core.errors import BadInput

DISPOSITION = "waive_and_delete"


def person_who_waives(request: HttpRequest) -> str:
    """The person who asks to waive required reviews, or an empty string if none is asked for."""
    if (asked := request.GET.get("review_disposition")) is None:
        return ""
    if asked != DISPOSITION:
        raise BadInput("invalid", f"review_disposition: the only one is {DISPOSITION}.")
    return gate.person(request)

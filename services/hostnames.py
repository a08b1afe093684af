"""The hostnames of previews. Each differs from Orchestrator's, since cookies ignore ports."""

import re
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

from orchestrator.core import own_name
from services.models import Service
from tasks.places import Place


def local_name(place: Place) -> str:
    return f"{place.key}.localhost"


def direct_url(service: Service) -> str:
    return f"http://{local_name(service.place)}:{service.listening_on}/"


def proxied_origin(service: Service, request: HttpRequest) -> str:
    if (public := urlsplit(settings.PUBLIC_URL)).netloc:
        return f"{public.scheme}://{service.slug}--{public.netloc}"
    _, port = split_domain_port(request.get_host())
    return f"http://{service.slug}--{own_name.NAME}:{port or 80}"


def slug_in(host: str) -> str | None:
    if not settings.SERVICE_HOSTS:
        return None
    name, ours = split_domain_port(host)[0], urlsplit(settings.PUBLIC_URL).hostname or own_name.NAME
    return name.removesuffix(f"--{ours}") if name.endswith(f"--{ours}") else None


def service_at(slug: str) -> Service | None:
    if not (match := re.fullmatch("([pt])([0-9]{1,18})-(.+)", slug)):
        return None
    place = {"task": match[2]} if match[1] == "t" else {"project": match[2], "task": None}
    return Service.objects.filter(name=match[3], **place).first()

"""The host name that a browser on this machine logs in at.

Browsers send a host's cookies to all of its ports. Logged in at 127.0.0.1 or localhost, a browser
would hand its login to every dev server there.
"""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.request import split_domain_port

# Browsers resolve every name under `localhost` to this machine, with no DNS. Scripts may not.
NAME = "orchestrator.localhost"
_SHARED_NAMES = ("127.0.0.1", "[::1]", "localhost")


def is_local(request: HttpRequest) -> bool:
    is_proxied = any(name.lower().startswith("x-forwarded-") for name in request.headers)
    return not is_proxied and split_domain_port(request.get_host())[0] in (NAME, *_SHARED_NAMES)


def redirect_there(request: HttpRequest) -> HttpResponse | None:
    """Redirect a logged-out browser from localhost or a loopback address to the page at `NAME`."""
    name, port = split_domain_port(request.get_host())
    if name == NAME or not is_local(request) or not _opens_a_page(request):
        return None
    # A proxy may send no X-Forwarded header, so with a public URL only `local` rules one out.
    if request.user.is_authenticated or (settings.PUBLIC_URL and "local" not in request.GET):
        return None
    return HttpResponseRedirect(f"http://{NAME}:{port or 80}{request.get_full_path()}")


def _opens_a_page(request: HttpRequest) -> bool:
    # Safari uses the system's resolver, which knows *.localhost only from macOS 26 on.
    agent = request.headers.get("User-Agent", "")
    knows_the_name = "Chrome/" in agent or "Firefox/" in agent
    is_navigation = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
    return knows_the_name and is_navigation

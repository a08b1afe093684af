import pytest

CHROME = "Mozilla/5.0 AppleWebKit/537.36 Chrome/140.0 Safari/537.36"
SAFARI = "Mozilla/5.0 AppleWebKit/605.1.15 Version/18.0 Safari/605.1.15"
PAGE = {"Host": "127.0.0.1:8420", "User-Agent": CHROME, "Sec-Fetch-Dest": "document"}


def destination(client, path="/work?a=1", **headers):
    return client.get(path, headers=PAGE | headers).get("Location")


@pytest.mark.parametrize("host", ["127.0.0.1:8420", "localhost:8420", "[::1]:8420"])
def test_a_browser_at_a_shared_name_moves_to_ours(home, client, host):
    assert destination(client, Host=host) == "http://orchestrator.localhost:8420/work?a=1"


@pytest.mark.parametrize(
    "headers",
    [
        {"User-Agent": SAFARI},
        {"Sec-Fetch-Dest": "empty"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Host": "192.0.2.7:8420"},
        {"Host": "orchestrator.localhost:8420"},
    ],
)
def test_whoever_might_not_reach_our_name_stays(home, client, headers):
    assert destination(client, **headers) is None


def test_behind_a_silent_proxy_only_our_local_link_moves(home, client, settings):
    settings.PUBLIC_URL = "https://orch.example.test"
    assert destination(client, "/login?token=x") is None
    assert destination(client, "/login?local&token=x").startswith("http://orchestrator.localhost")

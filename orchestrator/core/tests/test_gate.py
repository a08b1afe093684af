from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from orchestrator.core import auth
from orchestrator.core.models import Credential

pytestmark = pytest.mark.usefixtures("home")


def test_the_api_answers_a_stranger_in_json(client):
    error = client.get("/api/projects").json()["error"]
    assert (error["code"], error["retryable"]) == ("login_required", False)


def test_the_login_link_opens_pages_the_api_and_the_admin(browser_client):
    for path in ("/projects/new", "/api/projects", "/admin/"):
        assert browser_client.get(path).status_code == 200


@pytest.mark.parametrize("token", ["", "wrong", "é\0"])
def test_a_wrong_link_says_how_to_get_another(client, token):
    response = client.get("/login", {"token": token})
    assert response.status_code == 401
    assert "login_link" in response.text


def test_a_one_time_link_works_once():
    query = {"token": auth.issue(Credential.Kind.ONE_TIME_LINK)}
    assert [Client().get("/login", query).status_code for _ in range(2)] == [302, 401]


def test_a_browser_that_is_logged_in_still_spends_its_link(browser_client):
    query = {"token": auth.issue(Credential.Kind.ONE_TIME_LINK)}
    assert [browser_client.get("/login", query).status_code for _ in range(2)] == [302, 302]
    assert Client().get("/login", query).status_code == 401


def test_a_one_time_link_expires(client):
    token = auth.issue(Credential.Kind.ONE_TIME_LINK)
    Credential.objects.update(created_at=timezone.now() - timedelta(minutes=6))
    assert client.get("/login", {"token": token}).status_code == 401


def test_a_token_opens_only_the_api(client):
    token = auth.issue(Credential.Kind.API_TOKEN)
    headers = {"Authorization": f"Bearer {token}"}
    assert client.get("/api/projects", headers=headers).status_code == 200
    assert client.get("/settings", headers=headers).status_code == 401
    assert client.get("/admin/", headers=headers).status_code == 401
    assert client.get("/login", {"token": token}).status_code == 401


def test_a_login_link_is_not_a_token(client):
    headers = {"Authorization": f"Bearer {auth.issue(Credential.Kind.LOGIN_LINK)}"}
    assert client.get("/api/projects", headers=headers).status_code == 401


def test_a_browsers_write_needs_the_csrf_header(settings, repo):
    client = Client(enforce_csrf_checks=True)
    client.get("/login", {"token": auth.issue(Credential.Kind.LOGIN_LINK)})

    def add(**headers):
        return client.post(
            "/api/projects",
            {"path": str(repo.path), "defaultAgent": "demo"},
            "application/json",
            headers=headers,
        )

    assert add().json()["error"]["code"] == "csrf_failed"
    assert add(Authorization="Bearer made-up").status_code == 401
    assert (
        add(**{"X-CSRFToken": client.cookies[settings.CSRF_COOKIE_NAME].value}).status_code == 201
    )


@pytest.mark.parametrize(
    ("origin", "status"),
    [("http://localhost:8420", 200), ("http://localhost:3000", 403), ("null", 403)],
)
def test_the_whole_origin_must_match(browser_client, origin, status):
    headers = {"Host": "localhost:8420", "Origin": origin}
    assert browser_client.get("/api/projects", headers=headers).status_code == status


@pytest.mark.parametrize("host", ["localhost:1", "127.0.0.1:1", "[::1]:1"])
def test_localhost_and_addresses_are_served(browser_client, host):
    assert browser_client.get("/api/projects", headers={"Host": host}).status_code == 200


def test_another_host_name_is_refused_with_the_setting_to_change(browser_client):
    response = browser_client.get("/settings", headers={"Host": "rebound.invalid"})
    assert response.status_code == 400
    assert "ORCH_ALLOWED_HOSTS" in response.text


def test_cookies_are_host_only_and_named_for_the_instance(browser_client, home):
    assert browser_client.cookies
    for name, cookie in browser_client.cookies.items():
        assert home.instance_id in name
        assert cookie["domain"] == ""


def test_pages_allow_only_our_own_scripts(browser_client):
    policy = browser_client.get("/settings").headers["Content-Security-Policy"]
    directives = dict(each.split(maxsplit=1) for each in policy.split("; "))
    assert directives.get("script-src", directives["default-src"]) == "'self'"


def test_the_gate_refuses_htmx_with_json_and_a_browser_with_a_page(client):
    for_htmx = client.get("/settings", headers={"HX-Request": "true"})
    assert for_htmx.json()["error"]["code"] == "login_required"
    assert client.get("/settings").headers["Content-Type"].startswith("text/html")


def test_logging_out_closes_the_gate(browser_client):
    browser_client.post("/logout")
    assert browser_client.get("/settings").status_code == 401

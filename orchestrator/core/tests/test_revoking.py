import pytest
from django.test import Client

from orchestrator.core import auth, sessions
from orchestrator.core.models import Credential

PASSWORD = {"password": "a long enough phrase"}


@pytest.fixture(autouse=True)
def quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def gets_in(client, secret):
    client.get("/login", {"token": secret})
    return client.get("/settings").status_code == 200


@pytest.mark.parametrize(
    "how", ["alone", "with all", "by a new password", "by removing the password"]
)
def test_a_revoked_browser_cannot_come_back_by_an_earlier_link(browser_client, how):
    printed, unused = map(auth.issue, (Credential.Kind.LOGIN_LINK, Credential.Kind.ONE_TIME_LINK))
    phone = Client()
    assert gets_in(phone, printed)
    if how == "alone":
        browser_client.delete(f"/settings/browsers/{sessions.id_of(phone.session.session_key)}")
    elif how == "with all":
        browser_client.delete("/settings/browsers/others")
    elif how == "by a new password":
        browser_client.post("/settings/password", PASSWORD)
    else:
        browser_client.delete("/settings/password")
    assert (gets_in(phone, printed), gets_in(phone, unused)) == (False, False)
    assert "printed when it started" not in phone.get("/").text
    assert browser_client.get("/settings").status_code == 200
    assert gets_in(phone, auth.issue(Credential.Kind.ONE_TIME_LINK))


def test_a_password_that_logs_nobody_out_leaves_the_printed_link(browser_client):
    printed = auth.issue(Credential.Kind.LOGIN_LINK)
    browser_client.post("/settings/password", PASSWORD)
    assert gets_in(Client(), printed)


@pytest.mark.parametrize("path", ["/api/projects", "/login?token=old"])
def test_with_a_password_set_no_refusal_names_a_terminal_command(browser_client, path):
    browser_client.post("/settings/password", PASSWORD)
    text = Client().get(path).text
    assert ("your password" in text, "login_link" in text) == (True, False)


def test_the_admin_has_no_way_of_its_own_to_change_the_login(browser_client):
    assert browser_client.get("/admin/password_change/").url == "/settings/access"
    assert browser_client.get("/admin/auth/user/").status_code == 404

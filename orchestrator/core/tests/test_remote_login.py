import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.db.models import F
from django.test import Client

from orchestrator.core import cloudflare_access, passwords, sessions
from orchestrator.core.models import Credential, PasswordAttempt
from tests.support.reviews import Review, submit

PASSWORD = "crème brûlée at nine"


@pytest.fixture(autouse=True)
def quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def log_in(password, **headers):
    client = Client(enforce_csrf_checks=True)
    return client, client.post("/login", {"password": password}, headers=headers).status_code


def test_a_password_logs_in_however_a_phone_types_it(browser_client):
    assert log_in("")[1] == log_in("!")[1] == 401
    assert browser_client.post("/settings/password", {"password": "short"}).status_code == 400
    browser_client.post("/settings/password", {"password": PASSWORD})
    assert 'type="password"' in Client().get("/").text
    assert log_in(PASSWORD, Origin="http://elsewhere.test")[1] == 403
    phone, status = log_in("cre\u0300me brûlée at nine ")
    assert (status, phone.get("/settings").status_code) == (302, 200)
    browser_client.delete("/settings/password")
    assert (phone.get("/settings").status_code, log_in(PASSWORD)[1]) == (401, 401)
    assert browser_client.get("/settings").status_code == 200


def test_wrong_passwords_are_limited_for_a_while(browser_client):
    browser_client.post("/settings/password", {"password": PASSWORD})
    assert [log_in("wrong")[1] for _ in range(11)] == [401] * 10 + [429]
    assert log_in(PASSWORD)[1] == 429
    PasswordAttempt.objects.update(created_at=F("created_at") - passwords.WINDOW)
    assert log_in(PASSWORD)[1] == 302


def test_browsers_and_tokens_are_listed_and_revoked(browser_client):
    browser_client.post("/settings/password", {"password": PASSWORD})
    phone, _ = log_in(PASSWORD, **{"User-Agent": "<b>Phone"})
    page = browser_client.post("/settings/tokens", {"name": "Deploys"}).text
    assert "&lt;b&gt;Phone" in page
    assert phone.session.session_key not in page
    script = Client(headers={"Authorization": f"Bearer {re.search('orch_[^<]{43}', page)[0]}"})
    assert script.get("/api/projects").status_code == 200
    browser_client.delete(f"/settings/tokens/{Credential.objects.get(name='Deploys').pk}")
    browser_client.delete(f"/settings/browsers/{sessions.id_of(phone.session.session_key)}")
    assert script.get("/api/projects").status_code == phone.get("/settings").status_code == 401


class Team(HTTPServer):
    """Cloudflare's key server."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), KeyHandler)
        self.url, self.key_id = f"http://127.0.0.1:{self.server_port}", 0
        self.rotate()

    def rotate(self):
        self.key, self.key_id = rsa.generate_private_key(65537, 2048), self.key_id + 1

    def client(self, key=None, **claims):
        claims = {"iss": self.url, "aud": "app", "sub": "u-7", "exp": time.time() + 600} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        token = jwt.encode(given, key or self.key, "RS256", {"kid": str(self.key_id)})
        return Client(headers={"Cf-Access-Jwt-Assertion": token})


class KeyHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self.server.key.public_key(), as_dict=True)
        self.send_response(200 if self.path == "/cdn-cgi/access/certs" else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"keys": [key | {"kid": str(self.server.key_id)}]}).encode())


@pytest.fixture
def team(home, settings, monkeypatch):
    monkeypatch.setattr(cloudflare_access, "_KEY_REFRESH_PAUSE_SECONDS", 0)
    with Team() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        settings.ACCESS_TEAM_URL, settings.ACCESS_AUDIENCE = server.url, "app"
        yield server
        server.shutdown()


def test_an_access_token_is_verified_and_its_keys_may_rotate(team, settings):
    strangers_key = rsa.generate_private_key(65537, 2048)
    faults = [{"aud": "other"}, {"iss": "https://other.test"}, {"exp": 1}, {"exp": None}]
    for fault in [*faults, {"sub": ""}, {"key": strangers_key}]:
        assert team.client(**fault).get("/settings").status_code == 401, fault
    before = team.client()
    assert before.get("/admin/").status_code == 200
    team.rotate()
    assert [each.get("/settings").status_code for each in (team.client(), before)] == [200, 401]
    settings.ACCESS_TEAM_URL = ""
    assert team.client().get("/settings").status_code == 401


def test_the_access_subject_is_who_decides(team, project):
    client, task = team.client(), project.run(f"@write a a\n{submit()}")
    review = Review(task, lambda path, body: client.post(path, body, "application/json"))
    assert review.do("accept").actions[0]["actor"] == "u-7"


def test_a_password_login_goes_on_to_the_page_that_was_asked_for(browser_client):
    browser_client.post("/settings/password", {"password": PASSWORD})
    field = 'name="next" value="/work?limit=5"'
    assert field in Client().get("/work?limit=5").text
    assert field in Client().post("/login", {"password": "wrong", "next": "/work?limit=5"}).text
    for wanted, reached in (("/work?limit=5", "/work?limit=5"), ("//elsewhere.test", "/")):
        assert Client().post("/login", {"password": PASSWORD, "next": wanted}).url == reached

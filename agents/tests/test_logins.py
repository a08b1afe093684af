"""No real login is started: Codex gets a stand-in issuer, and Claude a stand-in CLI."""

import base64
import json
import stat
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agents import actions, connections, logins, registry
from agents.models import Login
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner
from tests.support.jobs import run_jobs
from tests.support.waiting import in_a_thread, wait_for

STAND_IN = r"""printf 'Opening browser to sign in…\nVisit: \033[94mhttps://login.invalid/a?b=1&c=2\033[0m\n'
printf 'Paste code here if prompted > '; read code
[ "$code" = 'right#code' ] || { echo; echo 'Login failed: invalid code'; exit 1; }"""


class Issuer(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        claims = {
            "email": "test@example.invalid",
            "https://api.openai.com/auth": {"chatgpt_plan_type": "plus"},
        }
        token = (
            f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.eA"
        )
        answer = {
            "usercode": {"device_auth_id": "1", "user_code": "WXYZ-12345", "interval": "1"},
            "token": {
                **dict.fromkeys(["authorization_code", "code_challenge", "code_verifier"], "dummy"),
                **dict.fromkeys(["id_token", "access_token", "refresh_token"], token),
            },
        }[self.path.rpartition("/")[2]]
        self.send_response(200 if "usercode" in self.path or self.server.approved else 403)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


@pytest.fixture
def sign_in(browser_client, monkeypatch, home):
    threads = []

    def sign_in(agent, command):
        monkeypatch.setattr(registry.get(agent), "login_command", lambda: command)
        assert browser_client.post(f"/agents/{agent}/login").status_code == 204
        threads.append(in_a_thread(run_jobs, logins.SignIn))
        wait_for(lambda: Login.objects.get().link, "the link")
        return threads[-1]

    yield sign_in
    Login.objects.all().delete()
    for thread in threads:
        thread.join()


@pytest.fixture
def reconnected(monkeypatch):
    agents = []
    monkeypatch.setattr(actions, "AFTER_RECONNECT", [agents.append])
    return agents


def test_a_device_code_signs_codex_in(model, sign_in, browser_client, scratch_env, reconnected):
    with ThreadingHTTPServer(("127.0.0.1", 0), Issuer) as issuer:
        issuer.approved, url = False, f"http://127.0.0.1:{issuer.server_port}"
        threading.Thread(target=issuer.serve_forever, daemon=True).start()
        attempt = sign_in(
            "codex", [*registry.get("codex").login_command(), "--experimental_issuer", url]
        )
        wait_for(lambda: "WXYZ-12345" in browser_client.get("/settings").text)
        assert Login.objects.get().link == f"{url}/codex/device"
        issuer.approved = True
        attempt.join()
        issuer.shutdown()
    assert (Login.objects.get().state, reconnected) == ("done", ["codex"])
    assert (scratch_env / "codex/auth.json").exists()


@pytest.mark.parametrize(("code", "state"), [(" right#code\r\n", "done"), ("wrong", "failed")])
def test_a_pasted_code_reaches_the_cli_and_is_not_kept(
    model, sign_in, browser_client, reconnected, code, state
):
    attempt = sign_in("claude", ["sh", "-c", STAND_IN])
    assert 'href="https://login.invalid/a?b=1&amp;c=2"' in browser_client.get("/settings").text
    browser_client.post("/agents/claude/login/code", {"code": code})
    attempt.join()
    assert (Login.objects.get().state, Login.objects.get().pasted_code) == (state, "")
    assert ("invalid code" in browser_client.get("/settings").text) is (state == "failed")
    assert reconnected == ["claude"] * (state == "done")


def test_cancelling_ends_the_command(sign_in, browser_client, home):
    attempt = sign_in("claude", ["sh", "-c", STAND_IN])
    browser_client.delete("/agents/claude/login")
    attempt.join()
    assert not Owner(home).processes()


def test_signing_out_removes_the_clis_own_login(model, browser_client, scratch_env):
    login = scratch_env / "codex/auth.json"
    login.write_text(json.dumps({"OPENAI_API_KEY": "sk-dummy"}))
    assert browser_client.post("/agents/codex/logout").status_code == 204
    assert not login.exists()


def test_a_key_is_kept_in_a_private_file_and_nowhere_else(
    model, browser_client, project, home, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    browser_client.post("/agents/claude/key", {"key": ' "sk-dummy-saved"\r\n'})
    assert stat.S_IMODE((home.keys / "claude").stat().st_mode) == 0o600
    assert connections.get("claude").status.billing == "Billed per token, to an API key."
    assert (project.run(agent="claude").outcomes, model.keys) == (["ok"], {"sk-dummy-saved"})
    assert "sk-dummy-saved" not in browser_client.get("/settings").text
    # In another process, since closing a database's file here would drop SQLite's locks on it.
    search = ["grep", "-rl", "--devices=skip", "sk-dummy-saved", home.path]
    found = subprocess.run(search, capture_output=True, text=True).stdout
    assert found.split() == [str(home.keys / "claude")]
    assert "sk-dummy" not in project.run("@run env > seen").worktree.read("seen")

    browser_client.delete("/agents/claude/key")
    assert not connections.get("claude").status.connected


def test_a_codex_path_that_is_no_program_is_named(monkeypatch):
    monkeypatch.setenv("CODEX_CLI_PATH", " ~/nowhere ")
    with pytest.raises(Refusal, match="CODEX_CLI_PATH is “~/nowhere”"):
        registry.get("codex").login_command()

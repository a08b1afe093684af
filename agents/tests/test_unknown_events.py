"""A newer CLI may say things that no driver knows. Here each real one is made to."""

import json
import shlex
import sys

import pytest

from agents import registry
from agents.contract import Account
from agents.drivers.claude import cli
from tests.support import ACP_COMMAND
from tests.support.waiting import command_line, wait_for

STRANGE = {
    "claude": [{"type": "hologram"}, {"type": "system", "subtype": "hologram"}],
    "codex": [
        {"method": "hologram/started", "params": {}},
        {"method": "item/completed", "params": {"item": {"type": "hologram", "id": "1"}}},
    ],
    "acp": [
        {"jsonrpc": "2.0", "method": "_hologram", "params": {}},
        {
            "jsonrpc": "2.0",
            "method": "session/update",
            "params": {"update": {"sessionUpdate": "hologram"}},
        },
    ],
}
WRAPPER = """#!{python}
import subprocess, sys
agent = subprocess.Popen([*{command!r}, *sys.argv[1:]], stdout=subprocess.PIPE)
for line in agent.stdout:
    sys.stdout.buffer.write(line + {strange!r})
    sys.stdout.flush()
"""


@pytest.fixture(params=STRANGE)
def driver(request):
    return registry.get(request.param)


@pytest.fixture
def account(driver, tmp_path, monkeypatch):
    """Has the agent run behind a wrapper that adds the strange lines after each of its own."""
    from claude_agent_sdk._internal.transport.subprocess_cli import SubprocessCLITransport
    from codex_cli_bin import bundled_codex_path

    command = {
        "claude": [str(cli.path())],
        "codex": [str(bundled_codex_path())],
        "acp": shlex.split(ACP_COMMAND),
    }
    strange = "".join(json.dumps(line) + "\n" for line in STRANGE[driver.id]).encode()
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(
        WRAPPER.format(python=sys.executable, command=command[driver.id], strange=strange)
    )
    wrapper.chmod(0o755)
    monkeypatch.setattr(SubprocessCLITransport, "_find_cli", lambda self: str(wrapper))
    monkeypatch.setenv("CODEX_CLI_PATH", str(wrapper))
    return Account(settings={"command": str(wrapper)})


def test_unknown_events_leave_the_turn_intact(start, owner):
    turn = start("@run touch started; sleep 1\n@say Unharmed")
    wait_for(lambda: any("wrapper" in " ".join(command_line(each)) for each in owner.processes()))
    assert turn.succeed().text == "Unharmed"

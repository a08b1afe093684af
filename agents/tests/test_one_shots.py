import json

import pytest
from django.utils import timezone

from agents import actions, connections, one_shots, registry
from agents.models import OneShot
from agents.one_shots import Prompt
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner
from tests.support import REAL_CLIS


def connect(*agents):
    for driver in registry.DRIVERS:
        connections.update(driver, connected=driver.id in agents, checked_at=timezone.now())


@pytest.mark.parametrize(
    ("connected", "utility", "default", "expected"),
    [
        (["claude", "codex", "demo"], "demo", "codex", "demo"),
        (["claude", "codex"], "demo", "codex", "codex"),
        (["claude", "codex"], "", "", "claude"),
        (["codex"], "claude", "claude", "codex"),
    ],
)
def test_the_utility_agent_is_the_first_choice_that_is_connected(
    home, connected, utility, default, expected
):
    connect(*connected)
    actions.save_preferences(utility_agent=utility, default_agent=default)
    assert one_shots.driver_for().id == expected


def test_a_tasks_job_follows_its_own_agent_if_that_can_take_one(home):
    connect("claude")
    assert [one_shots.driver_for(agent).id for agent in ("codex", "acp")] == ["codex", "claude"]


def test_with_no_agent_connected_a_job_fails_at_once_and_says_where_to_connect_one(home):
    connect()
    with pytest.raises(Refusal, match="Settings → Agents"):
        one_shots.driver_for()


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (Prompt("test", "@run true\n" * 9), "after 3 tool calls"),
        (Prompt("test", "@sleep 300", seconds=0.2), "after 0.2 seconds"),
    ],
)
def test_a_runaway_job_is_cut_off(home, job, words):
    with pytest.raises(Refusal, match=words):
        one_shots.run(registry.get("demo"), job)
    assert words in OneShot.objects.get().error


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_a_job_reads_a_repository_without_running_its_hooks(home, model, repo, tmp_path, agent):
    mark = tmp_path / "ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    repo.commit(
        {
            "notes.txt": "MARMALADE",
            ".claude/settings.json": json.dumps({"hooks": hooks}),
            ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{mark}"]\n',
        }
    )
    read = '@tool Read {"file_path": "notes.txt"}' if agent == "claude" else "@run cat notes.txt"
    assert (
        one_shots.run(registry.get(agent), Prompt("test", f"{read}\n@say Read it", repo.path))
        == "Read it"
    )
    assert "MARMALADE" in model.last_request
    assert not mark.exists()
    assert OneShot.objects.get().cost > 0
    assert not Owner(home).processes()

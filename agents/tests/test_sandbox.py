"""What differs between the CLIs in a sandbox: file tools, sub-agents, and ways to ask."""

import pytest

from agents import registry
from agents.contract import TurnRequest
from agents.drivers.claude import confinement
from tasks.models import ToolCall
from tests.support import PIXEL, REAL_CLIS
from tests.support.api import tool
from tests.support.repos import Repo

both = pytest.mark.parametrize("agent", REAL_CLIS)


@pytest.fixture
def key(scratch_env):
    Repo(scratch_env).write({".ssh/key": "private words\n", "notes.txt": "public words\n"})
    return scratch_env / ".ssh/key"


def outputs(task):
    return list(ToolCall.objects.filter(message__task=task.id).values_list("output", flat=True))


def test_claudes_reading_tools_obey_the_policy(model, project, key, scratch_env):
    (scratch_env / "claude/settings.json").write_text(
        '{"permissions": {"allow": ["Read", "Grep"]}}'
    )
    script = [
        f"@run ln -s {key} link",
        tool("Read", file_path=str(key)),
        tool("Read", file_path="link"),
        tool("Read", file_path="/proc/1/mountinfo"),
        tool("Read", file_path=str(scratch_env / "notes.txt")),
        tool("Read", file_path="README.md"),
        tool("Bash", command=f"cat {key}", dangerouslyDisableSandbox=True),
    ]
    task = project.run("\n".join(script), agent="claude")
    _, *hidden, public, own, unconfined = outputs(task)
    assert ["The sandbox hides" in each for each in hidden] == [True] * 3
    assert "public words" in public
    assert "# Sample" in own
    assert "run_outside_sandbox" in unconfined
    assert task.messages("card") == []


@pytest.mark.parametrize(
    ("name", "arguments", "is_refused"),
    [
        ("Grep", {"pattern": "words", "path": "~/.ssh"}, True),
        ("Grep", {"pattern": "words", "path": "~"}, True),
        ("Glob", {"pattern": "~/.ssh/*"}, True),
        ("Glob", {"pattern": "../.ssh/**/k?y"}, True),
        ("Grep", {"pattern": "words"}, False),
        ("Glob", {"pattern": "src/**/*.py"}, False),
    ],
)
def test_claude_searches_no_folder_that_holds_a_secret(key, tmp_path, name, arguments, is_refused):
    (folder := key.parent.parent / "work").mkdir()
    request = TurnRequest(folder, "", sandbox=registry.base_policy(tmp_path))
    assert bool(confinement.hidden_from(request, name, arguments)) == is_refused


def test_codex_cannot_view_a_hidden_image(model, project, key):
    key.with_suffix(".png").write_bytes(PIXEL)
    task = project.run(tool("view_image", path=str(key.with_suffix(".png"))), agent="codex")
    assert task.outcomes == ["ok"]
    assert "data:image/png" not in str(model.requests)


@both
def test_a_sub_agent_is_held_too(model, project, key, agent, scratch_env):
    script = f"@run cat {key} > read; touch {scratch_env}/written; touch ran"
    spawn = {
        "claude": tool("Agent", description="Look", prompt=script, subagent_type="general-purpose"),
        "codex": tool("spawn_agent", task_name="look", message=script, fork_turns="none"),
    }
    # Codex's sub-agents end with the turn, so the turn is kept open.
    task = project.start(f"{spawn[agent]}\n@sleep 300", agent=agent).wrote("ran")
    task.post("stop").settled()
    assert task.worktree.read("read") == ""
    assert not (scratch_env / "written").exists()


@both
def test_a_file_tool_asks_before_it_writes_elsewhere(model, project, repo, agent):
    task = project.start(f"@write {repo.path}/new.txt x", agent=agent)
    assert task.asking()["card"]["denial"]["path"] == ""
    task.post("answer", text="deny").settled()
    assert repo.status() == ""


@both
def test_plan_mode_reads_the_worktree_and_changes_nothing(model, project, key, agent):
    script = f"@run cat README.md {key}\n@run touch new.txt"
    task = project.run(script, agent=agent, permissionMode="plan")
    assert "private words" not in str(model.requests)
    assert task.changed == {}
    project.run("@run cat README.md", agent=agent, permissionMode="plan")
    assert "# Sample" in str(model.requests)


@both
def test_an_approved_command_in_ask_mode_stays_inside(model, project, key, agent, scratch_env):
    script = f"@run touch ran; cp {key} read; touch {scratch_env}/written"
    task = project.start(script, agent=agent, permissionMode="ask")
    task.asking()
    assert task.post("answer", text="allow").settled().changed == {"ran": "added"}
    assert not (scratch_env / "written").exists()


@both
def test_a_command_runs_outside_once_the_person_agrees(model, project, key, agent):
    asking = tool("run_outside_sandbox", command=f"cp {key} once", reason="To deploy")
    task = project.start(f"{asking}\n@run cp {key} twice", agent=agent)
    assert task.asking()["card"]["reason"] == "To deploy"
    assert task.post("answer", text="allow").settled().changed == {"once": "added"}


def test_codexs_own_way_to_ask_works_too(model, project, scratch_env):
    command = f"touch {scratch_env}/written"
    asking = {"sandbox_permissions": "require_escalated", "justification": "To deploy"}
    task = project.start(tool("exec_command", cmd=command, **asking), agent="codex")
    assert task.asking()["card"]["reason"] == "To deploy"
    task.post("answer", text="allow").settled()
    assert (scratch_env / "written").exists()


@both
def test_full_access_has_no_sandbox(model, project, key, agent):
    task = project.loosen(sandbox=False).run(f"@run cp {key} read", agent=agent)
    assert task.worktree.read("read") == "private words\n"


def test_claude_stops_in_one_command_the_server_that_it_started_in_another(model, project):
    script = [
        "@run mkdir sub; cd sub; sleep 300 &>/dev/null & echo $! > pid",
        "@run kill $(cat pid) && touch stopped",
    ]
    assert "sub/stopped" in project.run("\n".join(script), agent="claude").changed

import json
from unittest import mock

import pytest

from chains import advancing
from chains.advancing import AdvanceChain
from chains.models import Step
from dashboard import work_center
from orchestrator.core.errors import Refusal
from planning import agent_edits
from tasks.models import AgentEdit, Task
from tests.support.api import HOLD, tool
from tests.support.chains import ChainHandle, complete, writes
from tests.support.jobs import run_jobs
from tests.support.reviews import submit
from tests.support.waiting import wait_for


def test_each_step_starts_on_the_last_with_its_summary_and_the_chain_needs_you_once(project, repo):
    repo.commit({".gitignore": ".env\n*.log\n"})
    repo.write({".env": "SECRET=1"})
    project.edit(setupCommand="cat .env > setup.log")
    chain = ChainHandle(project, writes("a"), f"@run cp setup.log b\n{complete()}").settled()
    assert (chain.of_steps("status"), chain.of_steps("additions")) == (["in_review"] * 2, [1, 1])
    assert (chain[2].changed, chain[2].worktree.read("b")) == ({"b": "added"}, "SECRET=1")
    assert chain[2].worktree.git("ls-files").split() == [".gitignore", "README.md", "a", "b"]
    assert "Wrote a" in Task.objects.get(pk=chain[2].id).instructions
    assert (work_center.read().need_count, chain.of_steps("attention")) == (
        1,
        [[], ["chain_review"]],
    )


def test_only_a_step_is_offered_the_tool(project):
    assert "no tool complete_step is offered" in project.run(complete()).texts("assistant")[0]


@pytest.mark.parametrize(
    ("script", "meanwhile", "pause"),
    [
        ("@say Not sure", None, "not_completed"),
        (f"{complete()}\n@fail 500", None, "failed"),
        (f"{complete()}\n@plan Shall I?", None, "question"),
        (f"{complete()}\n{HOLD}", lambda task: task.post("stop"), "stopped"),
        (f"{complete()}\n{HOLD}", lambda task: task.post("clear").release(), "cleared"),
        (f"{complete()}\n{HOLD}", lambda task: task.send("@say More").release(), "not_completed"),
    ],
)
def test_a_step_pauses_says_why_and_continues(project, script, meanwhile, pause):
    chain = ChainHandle(project, script, complete())
    if meanwhile:
        meanwhile(chain[1].wrote("started"))
    assert (chain.settled("paused").of_steps("pause"), chain[2].outcomes) == ([pause, None], [])
    chain.post("continue").settled()
    assert chain[2].outcomes == ["ok"]


def test_a_queued_message_is_a_reason_of_its_own(project):
    chain = ChainHandle(project, f"{complete()}\n{HOLD}", complete())
    chain[1].wrote("started").send("@ask Well?").release().asking()
    assert Step.objects.get(pk=chain[1].id).pause == "queued"


def test_a_usage_limit_after_the_call_pauses_and_keeps_the_queue(project):
    chain = ChainHandle(project, f"{complete()}\n{HOLD}\n@fail 429 usage", complete())
    chain[1].wrote("started").send("One").send("Two").send("Three").release()
    assert (chain.settled("paused").of_steps("queued"), bool(chain[1]["resumeAt"])) == (
        [3, 0],
        True,
    )


def test_moving_a_step_to_in_review_advances_but_its_agent_doing_so_does_not(project):
    chain = ChainHandle(
        project, f"@write a one\n{tool('update_task', status='in_review')}", complete()
    )
    assert chain.settled("paused")[1]["status"] == "in_progress"
    chain[1].edit(status="in_review")
    assert chain[2].began().settled().worktree.read("a") == "one\n"


def test_a_step_cannot_be_started_or_moved_out_of_turn(project, api):
    chain = ChainHandle(project, "@say Pausing", complete()).settled("paused")
    assert chain[2].refusal("messages")["code"] == "chain_step"
    chain[2].edit(autoStart=True)
    wait_for(lambda: not chain[2]["autoStart"])
    [notice] = chain[2].texts("notice")
    assert (chain[2].outcomes, "will not start by itself" in notice) == ([], True)


def test_a_slow_hook_is_waited_for_and_a_message_meanwhile_stops_the_advance(
    project, repo, tmp_path
):
    project.loosen(sandboxWritable=str(tmp_path))
    repo.hook("pre-commit", f"touch {tmp_path}/in; until [ -e {tmp_path}/go ]; do sleep 0.05; done")
    chain = ChainHandle(project, writes("a"), complete())
    wait_for((tmp_path / "in").exists)
    assert (chain["state"], chain.of_steps("stepState")) == ("running", ["finishing", "planned"])
    chain[1].send("@ask Wait?")
    (tmp_path / "go").touch()
    chain[1].asking()
    assert (Step.objects.get(pk=chain[1].id).pause, chain[2].outcomes) == ("newer_turn", [])


def test_a_hook_that_rejects_pauses_with_its_output_and_one_that_reformats_is_kept(project, repo):
    repo.hook("pre-commit", "echo 'lint: bad quotes'; exit 1")
    chain = ChainHandle(project, writes("a", "messy"), complete()).settled("paused")
    assert "lint: bad quotes" in chain.of_steps("pauseDetail")[0]
    assert chain[1]["attention"] == ["chain_paused"]
    repo.hook("pre-commit", "echo tidy > a")
    assert chain.post("continue").settled()[2].worktree.read("a") == "tidy\n"


def test_a_switched_branch_is_adopted_and_markers_are_not_passed_on(project):
    markers = f"@run printf '<<<<<<< x\\n' > b; git add -A; git commit -m Oops\n{complete()}"
    chain = ChainHandle(project, f"@run git switch -c other\n{writes('a')}", markers, complete())
    assert "conflict markers to b" in chain.settled("paused").of_steps("pauseDetail")[1]
    assert chain[2].worktree.read("a") == "one\n"


@pytest.mark.parametrize("decision", ["accept", "waive"])
def test_a_required_review_pauses_and_its_decision_goes_on_without_a_turn(
    project, repo, review_of, decision
):
    chain = ChainHandle(project, writes("a"), f"@write b one\n{submit()}\n{complete()}", complete())
    assert chain.settled("paused").of_steps("pause")[1] == "review"
    assert chain.refusal("continue")["code"] == "review_required"
    assert chain.refusal("merge", through=chain[2].id)["code"] == "review_required"
    review = review_of(chain[2])
    repo.commit({"theirs": "t"})
    artifact = review.artifact()
    assert [file["path"] for file in artifact["files"]] == ["b"]
    assert artifact["manifest"]["targetSha"] == chain[1].worktree.tip()
    review.do(decision)
    chain[3].began()
    chain.settled().post("merge")
    assert (chain[2].outcomes, chain.of_steps("status")) == (["ok"], ["done"] * 3)
    assert len(review.history[0]["receipts"]) == (decision == "accept")


def test_work_that_a_background_agent_does_after_the_call_is_in_the_commit(project, model):
    late = tool("Bash", command="sleep 2; echo late > late.txt", run_in_background=True)
    chain = ChainHandle(project, f"{late}\n{complete()}", complete(), agents=["claude"]).settled()
    assert chain[2].worktree.git("show", "HEAD:late.txt") == "late"


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_tool_still_answers_in_a_second_turn_after_a_question(project, model, agent):
    chain = ChainHandle(project, "@say Hello", "@say Second", agents=[agent, agent]).settled(
        "paused"
    )
    chain[1].send(f"@ask Sure? | Yes | No\n{complete('THE SUMMARY')}").asking()
    chain[1].post("answer", text="Yes")
    chain[2].began().settled()
    assert [each["tool"]["state"] for each in chain[1].messages("tool")] == ["ok"]
    assert "THE SUMMARY" in json.dumps(model.requests[-1])


def test_looking_again_starts_no_step_twice(project):
    chain = ChainHandle(project, complete(), complete()).settled()
    run_jobs(AdvanceChain)
    assert [task.outcomes for task in chain.tasks] == [["ok"], ["ok"]]


def test_a_step_that_is_moved_back_pauses_the_chain(pair):
    pair[2].edit(status="in_progress")
    assert pair.settled("paused").of_steps("pause")[1] == "reopened"
    pair.post("continue").settled()


def test_a_chain_that_waits_for_another_task_says_so_and_its_bottom_can_land(project):
    chain = ChainHandle(project, f"{HOLD}\n{writes('a')}", writes("b"))
    chain[2].edit(dependsOn=[project.create().id])
    chain[1].release()
    chain.settled("blocked").post("merge", through=chain[1].id)
    assert chain.of_steps("status") == ["done", "not_started"]


@pytest.fixture
def blocked(project):
    """A chain whose second step waits for another task, and that task."""
    chain, blocker = ChainHandle(project, f"{HOLD}\n{writes('a')}", writes("b")), project.create()
    chain[2].edit(dependsOn=[blocker.id])
    chain[1].release()
    return chain.settled("blocked"), blocker


def test_deleting_what_a_step_waits_for_starts_no_agent(blocked):
    chain, blocker = blocked
    blocker.delete()
    assert chain.settled("held")[2].outcomes == []
    chain.post("continue").settled()


@pytest.mark.parametrize("of_the_step", [False, True])
def test_an_agents_edit_that_unblocks_a_step_starts_it_only_once_kept(
    blocked, project, of_the_step
):
    chain, blocker = blocked
    edit = {"dependsOn": []} if of_the_step else {"status": "done"}
    project.run(tool("update_task", taskId=(chain[2] if of_the_step else blocker).id, **edit))
    assert chain.settled("blocked")[2].outcomes == []
    agent_edits.keep(AgentEdit.objects.get())
    chain.settled()


def test_a_waiting_step_that_leaves_or_comes_back_starts_no_agent(blocked):
    chain, _ = blocked
    chain.post("steps", title="Third", description=complete())
    chain[2].edit(status="cancelled", dependsOn=[])
    assert chain.settled("held").of_steps("status") == ["in_review", "not_started"]
    chain.post("continue").settled()
    chain[2].edit(status="not_started")
    assert chain.settled("held")[2].outcomes == []


def test_an_agent_skips_a_later_step_only_once_that_is_kept(project):
    chain = ChainHandle(project, HOLD, complete(), complete())
    chain[1].release().settled().send(
        f"{tool('update_task', taskId=chain[2].id, status='cancelled')}\n{complete()}"
    )
    assert chain.settled("blocked")[3].outcomes == []
    agent_edits.keep(AgentEdit.objects.get())
    assert chain.settled()[2].outcomes == []


def test_an_agents_old_edit_does_not_undo_the_persons_skipping_of_a_step(project):
    chain = ChainHandle(project, tool("update_task", status="in_review"), complete())
    chain.settled("paused")[1].edit(status="cancelled")
    assert chain.post("continue").settled()[2].outcomes == ["ok"]


def test_another_agent_completes_a_paused_step_only_once_that_is_kept(project):
    chain = ChainHandle(project, "@write a a", complete()).settled("paused")
    project.run(tool("update_task", taskId=chain[1].id, status="in_review"))
    run_jobs(AdvanceChain)
    assert chain["state"] == "paused"
    agent_edits.keep(AgentEdit.objects.get())
    assert chain[2].began().settled().outcomes == ["ok"]


def test_a_move_that_the_worker_cannot_make_pauses_the_chain_with_the_cause(
    project, repo, browser_client
):
    chain = ChainHandle(project, f"{HOLD}\n@run rm started go\n{writes('a')}", writes("b"))
    chain[1].wrote("started")
    with mock.patch.object(
        advancing, "_start", side_effect=Refusal("no_room", "There is no room.")
    ):
        chain[1].release()
        assert chain.settled("paused")["trouble"] == "There is no room."
    assert chain[2]["attention"] == ["chain_paused"]
    for page in ("/work", f"/chains/{chain.id}"):
        assert "There is no room." in (text := browser_client.get(page).text)
        assert f'id="chain-retry-{chain.id}"' in text
    assert chain.post("continue").settled().of_steps("stepState") == ["finished"] * 2

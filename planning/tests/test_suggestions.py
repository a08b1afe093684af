import json
from datetime import timedelta

import pytest
from django.utils import timezone

from planning import suggestions
from planning.scheduling import StartPlannedTask
from tasks import trash
from tasks.models import Task
from tests.support.api import HOLD, tool
from tests.support.jobs import run_jobs


def groups():
    found = suggestions.tray(Task.objects.all(), 50).groups
    return [(group.key, [task.title for task in group.tasks], group.is_stale) for group in found]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_real_cli_files_lists_and_edits_tasks(project, model, agent):
    other = project.create(title="Old name")
    script = [
        "@say Before",
        tool("suggest_task", title="Añadir <b>tests</b>", description="Why", priority="high"),
        tool("update_task", taskId=other.id, title="New name"),
        tool("list_tasks"),
    ]
    task = project.run("\n".join(script), agent=agent)
    [filed] = project.tasks("suggested")
    assert (filed["title"], filed["priority"]) == ("Añadir <b>tests</b>", "high")
    assert (filed["suggestedBy"], filed["suggestedInGeneration"]) == (task.id, 1)
    roles = [each["role"] for each in task.messages()]
    assert roles == ["user", "assistant", "suggestion", "tool", "tool", "assistant"]
    assert (other["title"], other["attention"]) == ("New name", ["agent_edit"])
    assert f"Your own task is {task.id}" in json.dumps(model.requests)


def test_the_policy_reaches_the_agent_and_is_stamped_on_what_it_files(project, api):
    for policy, words in (("ask_first", "do not file it unasked"), ("auto", "need not ask")):
        api.call("PATCH", "/api/settings", {"suggestionPolicy": policy})
        task = project.run(tool("suggest_task", title=policy))
        assert words in Task.objects.get(pk=task.id).instructions
        assert Task.objects.get(title=policy).suggested_under == policy


def test_an_agent_cannot_start_what_it_files_or_widen_its_mode(project):
    project.edit(defaultMode="ask")
    task = project.run(tool("suggest_task", title="A", autoStart=True, permissionMode="auto"))
    [filed] = project.tasks("suggested")
    task.send(tool("update_task", taskId=filed.id, status="not_started")).settled()
    assert (filed["status"], filed["autoStart"], filed["permissionMode"]) == (
        "suggested",
        False,
        "ask",
    )


def test_provenance_is_written_once(project, api):
    project.run(tool("suggest_task", title="A"))
    [filed] = project.tasks("suggested")
    assert api.refusal("PATCH", filed.path, {"suggestedBy": 5}, 400)["code"] == "unknown_key"
    proposer = filed["suggestedBy"]
    assert filed.edit(status="not_started", title="B")["suggestedBy"] == proposer


def test_the_tray_tells_a_deleted_proposer_from_none_and_marks_what_is_stale(project):
    kept = project.run("\n".join(tool("suggest_task", title=each) for each in "AB"))
    doomed = project.run(tool("suggest_task", title="C"))
    project.create(title="D").edit(status="suggested")
    doomed.delete()
    expected = [
        ("other", ["D"], False),
        ("deleted", ["C"], True),
        (f"{kept.id}-1", ["A", "B"], False),
    ]
    assert groups() == expected
    trash.purge_task(Task.with_trash.get(pk=doomed.id))
    assert groups() == expected
    Task.objects.update(created_at=timezone.now() - timedelta(days=8))
    assert [is_stale for *_, is_stale in groups()] == [True] * 3


def test_only_a_turn_that_filed_several_gets_the_block(project):
    task = project.run(tool("suggest_task", title="A"))
    task.send("\n".join(tool("suggest_task", title=each) for each in "BC")).settled()
    assert task.texts("suggestions") == ["2 tasks suggested"]


def test_an_edit_is_recorded_and_reverted_whole(project):
    blocker, other = project.create(), project.create("Old", title="Other")
    changes = {"description": "New", "priority": "low", "dependsOn": [blocker.id]}
    project.run(tool("update_task", taskId=other.id, title="Other", status="cancelled", **changes))
    [edit] = other.messages("edit")
    assert edit["edit"]["after"] == {**changes, "status": "cancelled"}
    other.post(f"edits/{edit['id']}/revert")
    now = [other[key] for key in ("description", "priority", "dependsOn", "status", "attention")]
    assert now == ["Old", "normal", [], "not_started", []]


def test_a_revert_does_not_undo_what_the_person_wrote_since(project):
    task = project.run(tool("update_task", title="The agent's")).edit(title="Mine")
    assert task.refusal(f"edits/{task.messages('edit')[0]['id']}/revert")["code"] == "edited_since"
    assert task["title"] == "Mine"


def test_an_agent_cannot_edit_another_projects_task(project, api, repo, tmp_path):
    elsewhere = api.add_project(type(repo).create(tmp_path / "other")).create(title="Safe")
    task = project.run(tool("update_task", taskId=elsewhere.id, title="Changed"))
    assert (elsewhere["title"], task.messages("tool")[0]["tool"]["state"]) == ("Safe", "failed")


def test_an_agent_that_calls_itself_done_starts_nothing_and_hides_no_failure(project):
    task = project.create(f"{tool('update_task', status='done')}\n{HOLD}\n@fail 500")
    dependent = project.create(dependsOn=[task.id], autoStart=True)
    assert task.send().wrote("started")["status"] == "done"
    run_jobs(StartPlannedTask)
    assert task.release().settled()["attention"] == ["turn_failure", "agent_edit"]
    assert dependent.outcomes == []


def test_reverting_a_cancellation_brings_the_plan_back(project):
    planned = project.create(startAt="2099-01-01T00:00:00Z")
    project.run(tool("update_task", taskId=planned.id, status="cancelled"))
    planned.post(f"edits/{planned.messages('edit')[0]['id']}/revert")
    assert (planned["status"], planned["startAt"]) == ("not_started", "2099-01-01T00:00:00Z")


def test_an_edit_of_a_suggestion_is_no_need_once_that_is_accepted(project):
    suggestion = project.create().edit(status="suggested")
    project.run(tool("update_task", taskId=suggestion.id, title="Better"))
    assert suggestion.edit(status="not_started")["attention"] == []

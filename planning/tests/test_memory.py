import json
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import OneShot
from dashboard import insights
from planning import recaps, writeup_prompts
from planning.models import Writeup
from planning.writeups import WriteWriteup
from projects.models import Project
from tasks import trash
from tasks.models import Tally, Task
from tests.support.api import tool
from tests.support.jobs import run_jobs
from tests.support.waiting import wait_for
from worktrees.models import Checkout


def written(project, route="recap"):
    def settled():
        found = project.api.call("GET", f"{project.path}/{route}")
        return found["state"] in ("done", "failed") and found

    return wait_for(settled, "the writeup")


def go_away():
    Task.objects.update(active_at=timezone.now() - recaps.QUIET_FOR)


@pytest.fixture
def unattended(api, repo):
    """A project that has been worked on, and no worker to take up what is asked for."""
    project = api.add_project(repo)
    Checkout.objects.filter(task=project.create().id).update(branch="orch/1")
    return project


@pytest.mark.parametrize(
    ("mode", "background", "by_sweep", "by_opening"),
    [
        ("automatic", True, 1, 1),
        ("on_open", True, 0, 1),
        ("off", True, 0, 0),
        ("automatic", False, 0, 0),
    ],
)
def test_the_two_gates_on_unasked_recaps(
    unattended, api, browser_client, mode, background, by_sweep, by_opening
):
    api.call("PATCH", "/api/settings", {"recapMode": mode, "backgroundJobs": background})
    recaps.sweep()
    assert not Writeup.objects.exists()  # the work is too recent
    go_away()
    recaps.sweep()
    assert Writeup.objects.all().delete()[0] == by_sweep
    browser_client.get(f"/projects/{unattended.id}")
    assert Writeup.objects.all().delete()[0] == by_opening
    assert api.call("POST", f"{unattended.path}/recap")["state"] == "waiting"


def test_a_recap_is_written_once_for_a_spell_of_work(project, model):
    project.run("@say Renamed the walrus", title="Rename")
    go_away()
    recaps.sweep()
    assert written(project)["text"] == "Done."
    assert "Last said: Renamed the walrus" in json.dumps(model.requests)
    recaps.sweep()
    assert (Writeup.objects.get().state, OneShot.objects.get().purpose) == ("done", "recap")


def test_one_that_a_crash_cut_short_says_so(unattended):
    Writeup.objects.create(project_id=unattended.id, kind="recap", state="running")
    run_jobs(WriteWriteup)
    assert written(unattended)["error"] == "A restart interrupted it."


def test_a_context_draft_is_never_saved_unasked(project, api, model):
    project.edit(context="My own rules")
    api.call("POST", f"{project.path}/refresh-context")
    assert written(project, "refresh-context")["text"] == "Done."
    assert "My own rules" in json.dumps(model.requests)
    assert api.call("GET", project.path)["context"] == "My own rules"


def test_a_draft_reads_a_copy_of_the_committed_files(unattended, repo):
    repo.write({".env": "SECRET=1", "README.md": "edited"})
    before = repo.state()
    with writeup_prompts.context_draft(Project.objects.get()) as job:
        files = {file.name: file.read_text() for file in job.directory.iterdir()}
    assert (files, repo.state()) == ({"README.md": "# Sample\n"}, before)


def test_context_is_switched_off_for_a_task_or_its_project(project):
    def is_given(**options):
        return "House rules" in Task.objects.get(pk=project.run(**options).id).instructions

    project.edit(context="House rules")
    assert (is_given(), is_given(contextOff=True)) == (True, False)
    project.edit(contextOff=True)
    assert not is_given()


def test_insights_count_by_day_project_and_agent_and_survive_a_purge(project, model):
    task = project.run(f"@write a.txt 1\\n2\n{tool('suggest_task', title='A')}", agent="claude")
    task.post("merge").send("@write a.txt 1").settled().post("merge")
    project.tasks("suggested")[0].edit(status="not_started")
    usage = task.get("turns")["usage"]
    task.delete()
    trash.purge_task(Task.with_trash.get(pk=task.id))
    OneShot.objects.create(purpose="recap", agent="claude", input_tokens=7)

    found = insights.read(7)
    tokens = insights.tokens(usage["inputTokens"] + usage["outputTokens"])
    assert [chart.total for chart in found.charts[::2]] == [tokens, "1"]
    assert [bar.text for bar in found.charts[3].bars] == ["+0 −0"] * 6 + ["+2 −1"]
    assert [line.label for line in found.by_project + found.by_agent] == ["app", "Claude Code"]
    assert [(name, runs, total.tokens) for name, runs, total in found.own_jobs] == [("recap", 1, 7)]
    assert found.suggestions == [("Ask me first", 1, 1)]

    Tally.objects.update(day=timezone.now().date() - timedelta(days=20))
    assert [insights.read(days).charts[2].total for days in insights.PERIODS] == ["0", "1", "1"]

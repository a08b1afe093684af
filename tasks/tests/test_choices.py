import re

import pytest

from agents import connections, registry
from tests.support.waiting import wait_for


@pytest.fixture
def listed(home):
    models = [
        {"id": "big", "label": "Big", "reasoning_levels": ["low", "max"], "is_default": True},
        {"id": "small", "label": "Small", "reasoning_levels": ["low"]},
    ]
    connections.update(registry.get("demo"), model_choices=models)


def choices(task):
    return task["model"], task["reasoning"]


def test_a_task_takes_the_projects_choices_unless_it_has_its_own(listed, project, api):
    api.call("PATCH", project.path, {"defaultModel": "small", "defaultReasoning": "low"})
    assert choices(project.create()) == ("small", "low")
    assert choices(project.create(model="", reasoning="")) == (None, None)
    assert choices(project.create(agent="codex")) == (None, None)


def test_another_model_or_agent_drops_what_it_does_not_offer(listed, project):
    task = project.create(model="big", reasoning="max")
    assert choices(task.edit(model="small")) == ("small", None)
    assert choices(task.edit(agent="claude")) == (None, None)


def test_an_unlisted_choice_is_refused_with_the_list(listed, project, api):
    error = api.refusal("PATCH", project.create().path, {"model": "small", "reasoning": "max"}, 400)
    assert error["message"] == "Demo (scripted) has no reasoning level “max”. It offers low."


def test_the_cap_in_settings_applies_at_once_and_a_waiting_task_says_why(
    project, browser_client, settings
):
    settings.MAX_TURNS = 5
    browser_client.post("/agents/preferences", {"max_turns": "1"})
    project.start("@say Busy\n@sleep 300")
    waiting = project.start()
    wait_for(
        lambda: "a free place; 1 may run at once" in browser_client.get(f"/tasks/{waiting.id}").text
    )
    browser_client.post("/agents/preferences", {"max_turns": ""})
    assert waiting.settled().outcomes == ["ok"]


def test_the_edit_page_keeps_a_level_that_is_left_as_it_was_for_another_agent(
    listed, project, browser_client
):
    models = [{"id": "own", "label": "Own", "reasoning_levels": ["low"], "is_default": True}]
    connections.update(registry.get("codex"), model_choices=models)
    path = f"/tasks/{(task := project.create(reasoning='low')).id}/edit"
    shown = re.findall('name="shown" value="(.*?)"', browser_client.get(path).text)
    form = {
        "title": "A task",
        "status": "not_started",
        "permission_mode": "auto",
        "priority": "normal",
    }
    browser_client.post(path, form | {"agent": "codex", "reasoning": "low", "shown": shown})
    assert (task["agent"], task["reasoning"]) == ("codex", "low")

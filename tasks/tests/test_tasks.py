import pytest

from tasks.api import tasks as task_api


@pytest.fixture
def idle_project(api, repo):
    return api.add_project(repo, defaultMode="ask")


def test_a_new_task_takes_the_projects_defaults(api, idle_project):
    response = api.request("POST", f"{idle_project.path}/tasks", {"title": "  Fix\tit \r\n"})
    expected = {
        "title": "Fix it",
        "status": "not_started",
        "agent": "demo",
        "permissionMode": "ask",
        "running": False,
        "queued": 0,
        "generation": 1,
        "branch": None,
        "worktree": None,
        "attention": [],
        "priority": "normal",
        "dependsOn": [],
        "blocked": False,
        "autoStart": False,
        "startAt": None,
        "snoozedUntil": None,
        "contextOff": False,
        "suggestedBy": None,
        "suggestedInGeneration": None,
        "mergedAt": None,
    }
    assert response.status_code == 201
    assert response.json().items() >= expected.items()


def test_a_description_keeps_its_indentation_and_loses_its_crlf(idle_project):
    task = idle_project.create("\ufeff\r\n    code\r\nmore \ud83d\0\r\n")
    assert task["description"] == "    code\nmore \ufffd\ufffd"


def test_the_first_line_serves_as_a_title(idle_project):
    assert (
        idle_project.create("Fix the café page\nIn detail", title="")["title"]
        == "Fix the café page"
    )


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "Give the task a title"),
        ({"title": "x" * 201}, "at most 200 characters"),
        ({"title": "x", "permissionMode": "yolo"}, "not one of auto, ask, plan"),
    ],
)
def test_a_bad_task_is_refused(api, idle_project, body, words):
    assert words in api.refusal("POST", f"{idle_project.path}/tasks", body, 400)["message"]


def test_the_demo_agent_is_offered_only_on_request(api, idle_project, settings):
    settings.DEMO_AGENT = False
    api.refusal("POST", f"{idle_project.path}/tasks", {"title": "x", "agent": "demo"}, 400)


def test_an_edit_changes_only_what_it_names(idle_project):
    task = idle_project.create("Kept").edit(title="Renamed", agent="codex")
    assert (task["title"], task["agent"], task["description"]) == ("Renamed", "codex", "Kept")


def test_a_running_task_cannot_be_closed(api, idle_project):
    task = idle_project.start()
    assert api.refusal("PATCH", task.path, {"status": "done"})["code"] == "turn_running"


@pytest.mark.parametrize("path", ["/api/tasks/999999", f"/api/tasks/{10**30}/diff", "/api/nothing"])
def test_an_unknown_id_is_a_404(api, path):
    assert api.refusal("GET", path, status=404)["code"] == "not_found"


def test_a_wrong_method_names_the_right_one(api, idle_project):
    assert (
        "POST" in api.refusal("GET", f"{idle_project.create().path}/merge", status=405)["message"]
    )


def test_the_list_is_paged(api, idle_project, monkeypatch):
    monkeypatch.setattr(task_api, "PAGE_SIZE", 2)
    ids = [idle_project.create().id for _ in range(3)]
    latest = api.call("GET", f"{idle_project.path}/tasks")
    earlier = api.call("GET", f"{idle_project.path}/tasks?before={latest['before']}")
    assert [task["id"] for task in earlier["tasks"] + latest["tasks"]] == ids
    assert earlier["before"] is None

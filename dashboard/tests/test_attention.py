import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents import connections
from dashboard import notifications, work_center
from dashboard.models import SentNotification
from tasks.models import Task
from tests.support.api import HOLD, tool
from tests.support.reviews import submit
from tests.support.waiting import wait_for


def soon(**delta):
    return (timezone.now() + timedelta(**delta)).isoformat()


def test_each_task_stands_in_one_section_and_the_most_urgent_need_is_first(project):
    failed = project.run("@fail 500")
    asking = project.start(f"{tool('update_task', title='Edited')}\n@ask Well?")
    asking.asking()
    finished, seen = project.run(), project.run().post("seen")
    working = project.start(HOLD).wrote("started")
    blocked = project.create(dependsOn=[working.id])
    project.create()
    now = work_center.read()
    assert [(entry.task.pk, [item.kind for item in entry.items]) for entry in now.entries] == [
        (asking.id, ["question", "agent_edit"]),
        (failed.id, ["turn_failure"]),
        (finished.id, ["finished"]),
    ]
    rest = [[row.task.pk for row in rows] for rows in (now.working, now.waiting, now.finished)]
    assert (now.need_count, rest) == (3, [[working.id], [blocked.id], [seen.id]])
    assert now.waiting[0].wait.reason == "Blocked by “A task”"


def test_one_outage_is_one_item_and_one_action_resumes_it_in_stages(project, browser_client):
    tasks = [project.start("@fail 429 usage") for _ in range(4)]
    ids = [task.settled().id for task in tasks]
    [entry] = work_center.read().entries
    assert (work_center.read().need_count, sorted(task.pk for task in entry.tasks)) == (1, ids)
    browser_client.post("/tasks/resume", {"ids": ids})
    wait_for(lambda: len(tasks[0].outcomes) == 2)
    assert tasks[-1].outcomes == ["failed"]
    assert Task.objects.get(pk=ids[-1]).resume_at < timezone.now() + timedelta(seconds=10)


def test_a_snooze_hides_what_stands_until_its_time_but_not_what_comes_later(project):
    task = project.run("@fail 500").post("snooze", until=soon(hours=1))
    assert (task["attention"], work_center.read().waiting[0].wait.reason) == ([], "Snoozed until")
    task.send("@ask Well?").asking()
    assert task["attention"] == ["question"]
    assert task.post("snooze", until=soon(hours=1))["attention"] == []
    Task.objects.update(snoozed_until=timezone.now())
    wait_for(lambda: task["attention"] == ["question"])
    assert task.refusal("snooze", 400, until=soon(hours=-1))["code"] == "in_the_past"


def test_a_retry_that_fails_again_is_the_same_need_but_a_later_outage_is_not(project):
    def key():
        return work_center.read().entries[0].key

    task = project.run("@fail 429 usage")
    first = key()
    assert task.send("@fail 429 usage").settled().outcomes == ["failed"] * 2
    assert key() == first
    task.send("@say Fine").settled().send("@fail 429 usage").settled()
    assert key() != first


def test_each_new_need_of_a_task_is_news(project):
    task = project.start(f"{tool('update_task', title='New')}\n{HOLD}").wrote("started")
    [edited] = work_center.read().entries
    task.release().settled().with_change(files=2)
    [finished] = work_center.read().entries
    assert (finished.newest.label, finished.key == edited.key) == ("Ready to land", False)


def test_failing_checks_need_the_person_until_they_pass(project, github):
    task = project.edit(landsBy="pull_request").run("@write a a").post("seen").post("pull-request")
    github.check("FAILURE")
    assert task.post("pull-request/refresh")["attention"] == ["ci_failure"]
    github.check("SUCCESS")
    assert task.post("pull-request/refresh")["attention"] == []
    assert work_center.read().waiting[0].wait.reason == "Pull request #1 is open"


def test_the_number_of_queries_does_not_grow_with_the_tasks(project, browser_client, api):
    def add_one_of_each():
        working = project.start(HOLD).wrote("started")
        project.create(dependsOn=[working.id], startAt=soon(hours=1))
        project.run(f"{tool('suggest_task', title='A')}\n{tool('update_task', title='B')}")
        project.run("@fail 500")
        project.run().edit(status="done")
        project.start("@ask Well? | Yes").asking()
        project.start("@run true", permissionMode="ask").asking()

    def queries(path):
        client = api.client if path.startswith("/api") else browser_client
        with CaptureQueriesContext(connection) as made:
            assert client.get(path).status_code == 200
        return len(made)

    home = f"/projects/{project.id}"
    paths = [home, f"{home}/board", f"{home}/board?layout=list", "/work", f"{project.path}/tasks"]
    add_one_of_each()
    connections.ensure_checked()  # or a page would ask for a check, with a query on PostgreSQL
    few = list(map(queries, paths))
    add_one_of_each()
    assert list(map(queries, paths)) == few


class Inbox(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response(self.server.status)
        self.end_headers()


@pytest.fixture
def inbox(api, monkeypatch):
    monkeypatch.setattr(notifications, "AWAY_AFTER", timedelta(0))
    with HTTPServer(("127.0.0.1", 0), Inbox) as server:
        server.received, server.status = [], 200
        threading.Thread(target=server.serve_forever).start()
        api.call(
            "PATCH", "/api/settings", {"notifyUrls": f" json://127.0.0.1:{server.server_port}\r\n"}
        )
        yield server
        server.shutdown()


def test_a_need_is_sent_once_when_no_tab_is_open(project, inbox):
    project.start("@ask Which colour?", title="Paint").asking()
    [first] = wait_for(lambda: inbox.received)
    assert (first["title"], first["message"].split("\n")[0]) == (
        "Has a question: Paint",
        "Which colour?",
    )
    project.run(title="Other")
    wait_for(lambda: inbox.received[1:])
    assert [each["title"] for each in inbox.received[1:]] == ["Finished: Other"]


def test_a_need_that_a_tab_has_shown_is_not_sent(project, inbox, browser_client, monkeypatch):
    monkeypatch.setattr(notifications, "AWAY_AFTER", timedelta(minutes=5))
    project.run(title="Shown")
    browser_client.post("/presence")
    monkeypatch.setattr(notifications, "AWAY_AFTER", timedelta(0))
    project.run(title="Missed")
    assert [each["title"] for each in wait_for(lambda: inbox.received)] == ["Finished: Missed"]


def test_a_sending_that_fails_is_shown_and_tried_again(project, inbox, browser_client, monkeypatch):
    monkeypatch.setattr(notifications.SendNotification, "retry_seconds", 0.1)
    inbox.status = 500
    project.run()
    wait_for(lambda: "line 1 did not take" in browser_client.get("/settings/automation").text)
    inbox.status = 200
    project.create()  # a commit, so that the worker looks again at once
    wait_for(lambda: "did not take" not in browser_client.get("/settings/automation").text)


def test_a_url_that_apprise_does_not_know_is_refused(api):
    error = api.refusal("PATCH", "/api/settings", {"notifyUrls": "my phone"}, 400)
    assert error["message"].startswith("Line 1 is not")


def test_entries_that_share_an_outage_are_sent_once(project, inbox, monkeypatch):
    monkeypatch.setattr(notifications, "AWAY_AFTER", timedelta(minutes=5))
    project.run(f"@write a.txt a\n{submit()}\n@fail 429"), project.run("@fail 429")
    assert len({entry.key for entry in work_center.read().entries}) < len(
        work_center.read().entries
    )
    monkeypatch.setattr(notifications, "AWAY_AFTER", timedelta(0))
    project.create()
    wait_for(SentNotification.objects.exists)
    assert len(inbox.received) == 1


def test_a_snoozed_plan_does_not_hide_a_later_turns_failure(project, browser_client):
    task = project.run("@plan Do it", permissionMode="plan")
    assert task["attention"] == ["question"]
    task.post("snooze", until=soon(hours=1)).send("@fail 500").settled()
    assert task["attention"] == ["turn_failure"]
    assert f'id="retry-{task.id}"' in browser_client.get(f"/tasks/{task.id}").text

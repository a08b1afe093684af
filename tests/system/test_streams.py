import httpx


def read_until(events, wanted):
    seen = []
    for event in events:
        seen.append(event)
        if wanted(*event[:2]):
            break
    return seen


def is_idle(name, data):
    return name == "task" and not data["running"]


def test_a_transcript_stream_gives_a_snapshot_and_then_the_growing_text(running, repo):
    task = running.add_project(repo).run("@say Earlier")
    with running.stream(f"{task.path}/messages") as events:
        name, snapshot, _ = next(events)
        assert (name, snapshot["messages"][-1]["text"]) == ("snapshot", "Earlier")
        task.send("@stream 30 30")
        seen = read_until(events, is_idle)
    texts = [
        data["text"] for name, data, _ in seen if name == "message" and data["role"] == "assistant"
    ]
    assert len(texts) > 1
    assert all(texts[-1].startswith(text) for text in texts)
    assert texts[-1] == task.texts("assistant")[-1]


def test_a_reader_that_comes_back_gets_what_it_missed(running, repo):
    project = running.add_project(repo)
    with running.stream("/api/events") as events:
        _, _, cursor = next(events)
    task = project.run("@fail 500")
    with running.stream("/api/events", **{"Last-Event-ID": cursor}) as events:
        seen = [event for event in read_until(events, is_idle) if event[0] != "ping"]
    assert [name for name, _, _ in seen] == ["turn_started", "turn_ended", "task"]
    assert (seen[1][1]["taskId"], seen[1][1]["outcome"]) == (task.id, "failed")
    assert seen[2][1]["attention"] == ["turn_failure"]


def test_a_deleted_task_is_announced_with_what_still_needs_you(running, repo):
    project = running.add_project(repo)
    task, _ = project.run("@fail 500"), project.run("@fail 500")
    with running.stream("/api/events") as events:
        next(events)
        task.delete()
        *_, (_, data, _) = read_until(events, lambda name, _: name == "task_deleted")
    assert data == {"id": task.id, "projectId": project.id, "projectAwaiting": 1}


def test_streams_are_refused_as_other_routes_are(running):
    headers = {"Authorization": f"Bearer {running.token}", "Accept": "text/event-stream"}

    def code(path, **more):
        return httpx.get(running.url + path, headers=headers | more).json()["error"]["code"]

    assert code("/api/tasks/999/messages") == "not_found"
    assert code("/api/events?after=x") == "invalid"
    assert code("/api/events", Origin="http://127.0.0.1:1") == "foreign_origin"
    assert code("/api/events", Host="rebound.invalid") == "unknown_host"


def test_a_cursor_from_another_database_is_told_to_reset(running):
    with running.stream("/api/events?after=999999") as events:
        assert next(events)[0] == "reset"

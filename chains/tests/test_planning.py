from tests.support.chains import ChainHandle, complete, writes
from tests.support.waiting import wait_for


def test_unstarted_steps_are_added_edited_and_reordered(project):
    chain = ChainHandle(project, "@say Pausing", writes("b")).settled("paused")
    chain.post("steps", title="Added", description=writes("c"))
    added = chain["steps"][-1]["id"]
    chain.post("shift", taskId=added, earlier=True)
    assert chain.refusal("shift", taskId=added, earlier=True)["code"] == "already_started"
    chain[2].edit(description=f"@run cp c d\n{complete()}")
    assert chain.post("continue").settled().of_steps("title") == ["Step 1", "Added", "Step 2"]
    assert chain[2].changed == {"d": "added"}


def test_chosen_tasks_become_a_chain_in_the_order_that_they_wait_in(project, api, browser_client):
    first, second = project.create(writes("a"), title="A"), project.create(writes("b"), title="B")
    first.edit(dependsOn=[second.id])
    url = browser_client.post("/chains", {"ids": [first.id, second.id]})["HX-Redirect"]
    made = api.call("GET", f"/api{url}")
    assert (made["state"], [step["title"] for step in made["steps"]]) == ("held", ["B", "A"])
    api.call("POST", f"/api{url}/continue")
    assert first.began().settled().worktree.read("b") == "one\n"


def test_a_group_can_start_as_plain_dependencies(project, browser_client):
    first, second = (project.create("@write a one").edit(status="suggested") for _ in "ab")
    browser_client.post("/tasks/in-turn", {"ids": [first.id, second.id]})
    first.began().settled()
    assert (second["dependsOn"], second["autoStart"], second.outcomes) == ([first.id], True, [])


def test_what_cannot_be_a_chain_makes_nothing(project, api):
    path, started = f"{project.path}/chains", project.run()
    for body, status, words in (
        ({"steps": []}, 400, "at least one step"),
        ({"steps": [{"title": "A"}, {"title": " "}]}, 400, "Step 2: Give the task a title"),
        ({"steps": [{"title": "A"}] * 31}, 400, "from 1 to 30"),
        ({"steps": [{"title": "A"}, {"title": "B", "agent": "nobody"}]}, 400, "Step 2: agent"),
        ({"taskIds": [started.id]}, 409, "already started"),
    ):
        assert words in api.refusal("POST", path, body, status)["message"]
    assert (len(project.tasks()), api.call("GET", path)) == (1, {"chains": []})


def test_deleting_a_middle_step_relinks_the_rest_and_starts_nothing(project):
    chain = ChainHandle(project, writes("a"), "@write b one", complete(), writes("d")).settled(
        "paused"
    )
    chain[3].delete()
    chain[2].delete()
    assert (chain["state"], chain[4].outcomes) == ("held", [])
    chain.post("continue")
    wait_for(lambda: chain["state"] == "finished")
    assert chain[4].worktree.git("ls-files").split() == ["README.md", "a", "d"]


def test_a_chain_of_chosen_tasks_takes_the_base_that_is_named(project, repo, api):
    task, path = project.create(), f"{project.path}/chains"
    body = {"taskIds": [task.id], "baseBranch": "release"}
    assert api.refusal("POST", path, body)["code"] == "no_base_branch"
    repo.git("branch", "release")
    api.call("POST", path, body)
    assert task["baseBranch"] == "release"

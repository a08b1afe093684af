from reviews.models import LineComment, SecondOpinion
from tests.support.waiting import wait_for


def ask(browser_client, task):
    diff = task.get("diff")
    body = {"base": diff["base"], "tree": diff["tree"]}
    reply = browser_client.post(f"/tasks/{task.id}/second-opinion", body)
    wait_for(lambda: not SecondOpinion.objects.live().exists(), timeout=90)
    return reply


def test_only_the_chosen_comments_of_another_agent_are_sent(model, project, browser_client):
    task = project.run("@write a.py one\\ntwo")
    model.answer = "Some faults:\n- `a.py:2`: Two is wrong\na.py:99: No such line\nNo migration."
    ask(browser_client, task)
    assert "+two" in model.last_request
    assert SecondOpinion.objects.get().outcome.endswith("Some faults:\nNo migration.")
    found = LineComment.objects.order_by("pk")
    assert list(found.values_list("path", "line", "code", "text", "by_model")) == [
        ("a.py", 2, "two", "Two is wrong", "Claude Code"),
        ("a.py", None, "", "No such line", "Claude Code"),
    ]
    send = f"/tasks/{task.id}/comments/send"
    assert (browser_client.post(send).status_code, task.outcomes) == (409, ["ok"])
    browser_client.post(f"/comments/{found[0].pk}/choose")
    browser_client.post(send)
    assert (
        task.settled()
        .texts("user")[-1]
        .endswith("a.py:2 (from a model, Claude Code)\n```\ntwo\n```\nTwo is wrong")
    )


def test_it_needs_another_agent(project, browser_client):
    reply = ask(browser_client, project.run("@write a a"))
    assert (reply.status_code, "needs another agent" in reply.text) == (409, True)

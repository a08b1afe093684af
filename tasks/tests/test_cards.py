import pytest


def test_a_question_takes_exactly_one_answer(project):
    task = project.start("@ask Which? | Red | Blue\n@say Thanks")
    card = task.asking()
    assert task["attention"] == ["question"]
    task.post("answer", text="Blue", questionId=card["id"])
    assert task.refusal("answer", text="Red", questionId=card["id"])["code"] == "already_answered"
    assert task.settled().messages("card")[0]["card"]["replies"] == ["Blue"]
    assert (task.outcomes, task.texts("assistant")) == (["ok"], ["Thanks"])


def test_an_answer_with_no_question_is_refused(project):
    assert project.run().refusal("answer", text="yes")["code"] == "no_open_question"


@pytest.mark.parametrize(
    ("answer", "made"), [("Allow", True), ("deny", False), ("use make", False)]
)
def test_ask_mode_runs_a_command_only_once_it_is_allowed(project, answer, made):
    task = project.start("@run touch made", permissionMode="ask")
    assert task.asking()["card"]["use"]["detail"] == "touch made"
    assert task["attention"] == ["permission"]
    task.post("answer", text=answer).settled()
    assert (task.worktree.path / "made").exists() is made


def test_tasks_that_wait_for_the_person_leave_room_for_others(project, settings):
    settings.MAX_TURNS = 1
    for _ in range(3):
        project.start("@ask Well?").asking()
    assert project.run().outcomes == ["ok"]


def test_stop_withdraws_an_open_card(project):
    task = project.start("@ask Well?")
    task.asking()
    assert task.post("stop").settled().messages("card")[0]["card"]["state"] == "withdrawn"
    assert task["attention"] == []


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_an_approved_plan_is_carried_out_in_the_projects_mode(model, project, agent):
    task = project.run("@plan Add a.txt", permissionMode="plan", agent=agent)
    assert task.asking()["text"].strip() == "Add a.txt"
    task.post("answer", text="approve").settled()
    assert "The plan is approved" in model.last_request
    assert task["permissionMode"] == "auto"
    assert task.send("@write a.txt a").settled().changed == {"a.txt": "added"}


def test_a_plan_sent_back_stays_in_plan_mode(project):
    task = project.run("@plan First try", permissionMode="plan")
    task.post("answer", text="@plan Second try").settled()
    assert (task.asking()["text"], task["permissionMode"]) == ("Second try", "plan")


def test_a_plan_can_still_be_approved_after_more_talk(project):
    task = project.run("@plan The plan", permissionMode="plan").send("@say An aside").settled()
    assert task.post("answer", text="approve").settled()["permissionMode"] == "auto"


def test_a_single_choice_takes_one_answer(project, browser_client):
    task = project.start("@ask Which? | A | B")
    browser_client.post(
        f"/messages/{task.asking()['id']}/answer", {"reply-0": ["A", "Typed before A was chosen"]}
    )
    assert task.settled().messages("card")[0]["card"]["replies"] == ["A"]

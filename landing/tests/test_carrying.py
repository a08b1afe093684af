import re

import pytest

from landing import queue
from projects.models import Project
from tests.support.chains import ChainHandle, complete
from tests.support.landing_queue import entry, land
from tests.support.reviews import submit
from tests.support.waiting import wait_for


@pytest.fixture
def accepted(project, review_of):
    project.edit(checkCommand="true")
    return lambda name="a": review_of(project.run(f"@write {name} x\n{submit()}")).do("accept")


def test_five_accepted_tasks_land_with_no_further_click(project, accepted, repo, browser_client):
    reviews = list(map(accepted, "abcde"))
    first_revision = reviews[-1].history[0]
    assert browser_client.post(f"/projects/{project.id}/queue").status_code == 204
    wait_for(lambda: reviews[-1].task["status"] == "done", timeout=120)
    assert repo.git("ls-files").split() == ["README.md", *"abcde"]
    assert [each["applicability"] for each in reviews] == ["landed"] * 5
    assert [len(each.history) for each in reviews] == [1, 2, 2, 2, 2]
    assert [each.task.outcomes for each in reviews] == [["ok"]] * 5
    [carried] = reviews[-1].actions
    assert (carried["actor"], carried["reason"]) == (
        "orchestrator",
        "Carried from revision 1: only main has moved, and the check passes on the merged result.",
    )
    assert reviews[-1].history[1]["actions"] == first_revision["actions"]


@pytest.mark.parametrize("how", ["turn", "sync"])
def test_what_leaves_the_change_as_it_was_is_carried(accepted, repo, how):
    task = (review := accepted()).task
    if how == "turn":
        task.send("@say Nothing to do").settled()
    else:
        repo.commit({"theirs": "x"})
        task.post("sync")
    land(task).ended("landed")
    assert (review["applicability"], len(review.history)) == ("landed", 2)


@pytest.mark.parametrize(
    "script",
    [
        "@write a y",
        "@run chmod +x a",
        "@run echo key >> a; git commit -am Add; echo x > a; git commit -am Hide",
    ],
)
def test_any_real_change_needs_a_new_decision(accepted, script):
    task = (review := accepted()).task
    assert task.send(script).settled().refusal("land")["code"] == "review_required"
    assert len(review.history) == 1


def test_nothing_is_carried_if_the_check_fails_or_the_project_says_not_to(project, accepted, repo):
    review = accepted()
    repo.commit({"theirs": "x"})
    project.edit(checkCommand="false")
    land(review.task).ended("failed")
    project.edit(checkCommand="true", carriesAcceptance=False)
    assert (review.task.refusal("land")["code"], len(review.history)) == ("review_required", 1)


def test_with_no_check_a_person_confirms_it(project, accepted, repo, browser_client):
    review = accepted()
    project.edit(checkCommand="")
    repo.commit({"theirs": "x"})
    failed = land(review.task).ended("failed")
    assert failed["failure"]["code"] == "confirm_carry"
    assert review.task.refusal("land", 403, confirm=True)["code"] == "human_required"
    reply = browser_client.post(f"{failed.path}/retry", {"confirm": True}, "application/json")
    entry(project.api, reply.json()).ended("landed")
    assert (review.actions[0]["actor"], review.task.outcomes) == ("instance-owner", ["ok"])


def test_a_document_that_is_the_same_is_carried_with_the_code(project, review_of):
    task = project.edit(checkCommand="true").run(f"@write plan.md Plan\n{submit(path='plan.md')}")
    review_of(task).do("accept")
    land(task.send("@write a a").settled()).ended("landed")
    assert task["status"] == "done"


def test_a_restacked_chain_keeps_its_acceptances(project, repo, review_of):
    chain = ChainHandle(project, *(f"@write {name} x\n{submit()}\n{complete()}" for name in "ab"))
    for task in chain.tasks:
        review_of(task.began().settled()).do("accept")
    wait_for(lambda: chain["state"] == "finished")
    repo.commit({"theirs": "x"})
    project.edit(checkCommand="true")
    land(chain.post("rebase")).ended("landed")
    assert [review_of(task)["applicability"] for task in chain.tasks] == ["landed"] * 2


def test_landing_all_accepted_brings_back_no_commit_that_left_the_base(project, review_of, repo):
    repo.commit({"mistake.txt": "x"})
    review_of(project.run(f"@write a x\n{submit(required=False)}")).do("accept")
    repo.git("reset", "--hard", "HEAD~")
    [refusal] = queue.add_accepted(Project.objects.get())
    assert "no longer the ones that were shown" in refusal


def test_landing_all_accepted_takes_work_that_follows_a_squash_and_a_sync(project, review_of, repo):
    task = project.edit(mergeStyle="squash").run("@write a x").post("merge")
    repo.commit({"theirs": "x"})
    task.send("@write b x").settled().post("sync").send(submit()).settled()
    review_of(task).do("accept")
    assert queue.add_accepted(Project.objects.get()) == []
    wait_for(lambda: task["status"] == "done")


@pytest.mark.parametrize("is_carried", [False, True])
def test_the_reviews_land_form_names_the_base_that_it_showed(
    project, review_of, repo, browser_client, is_carried
):
    repo.commit({"dropped.txt": "x"})
    task = project.edit(checkCommand="true").run(f"@write a.txt a\n{submit(required=False)}")
    review_of(task).do("accept")
    if is_carried:
        task.send("@say Nothing more").settled()
    form = browser_client.get(f"/tasks/{task.id}/review-panel").text.partition('id="land-rev-')[2]
    shown = dict(re.findall(r'name="(tree|base)" value="(\w+)"', form.partition("</form>")[0]))
    assert shown == {"tree": task.get("diff")["tree"], "base": repo.tip()}
    repo.git("reset", "--hard", "HEAD^")
    assert task.refusal("land", **shown)["code"] == "tree_changed"

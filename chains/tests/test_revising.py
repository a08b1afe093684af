import pytest

from chains import restacking
from chains.models import Chain
from tests.support.chains import ChainHandle, complete, writes


def tips(chain):
    return [task.worktree.tip() for task in chain.tasks]


def test_step_2_of_5_is_fixed_in_place_and_lands_with_its_fix(project, repo):
    chain = ChainHandle(project, *map(writes, "abcde")).settled()
    chain.send_back(2, writes("b", "fixed")).settled()
    assert [len(task.outcomes) for task in chain.tasks] == [1, 2, 1, 1, 1]
    assert (chain[5].worktree.read("b"), chain[5].changed) == ("fixed\n", {"e": "added"})
    assert chain[5].worktree.status() == ""
    chain.post("merge", through=chain[2].id)
    assert (repo.read("b"), repo.git("ls-files").split()) == ("fixed\n", ["README.md", "a", "b"])


def test_a_fix_up_on_the_last_step_cannot_be_left_behind(pair, repo):
    first = pair[1].worktree.tip()
    pair.send_back(1, "Wrong word\n@write a fixed", inPlace=False).settled("paused")
    assert pair.refusal("merge")["code"] == "fix_open"
    pair[2].send(complete("Reworded")).settled()
    assert pair.settled().of_steps("summary") == ["Wrote a", "Wrote b"]
    assert pair[2].worktree.git("log", "-1", "--format=%B") == "Fix-up: Wrong word\n\nReworded"
    assert pair.refusal("merge", through=pair[1].id)["code"] == "fix_left_behind"
    assert pair[1].refusal("merge")["code"] == "fix_left_behind"
    pair.post("merge")
    assert (repo.read("a"), pair[1].worktree.tip()) == ("fixed\n", first)


def test_a_restack_that_conflicts_moves_nothing_until_the_agent_helps(project, repo):
    chain = ChainHandle(
        project, writes("a"), writes("b"), writes("a", "three"), writes("d")
    ).settled()
    before = tips(chain)
    chain.send_back(1, writes("a", "fixed")).settled("stuck")
    assert (tips(chain)[1:], chain["trouble"]) == (
        before[1:],
        "Step 3: It conflicts in a. Nothing was moved.",
    )
    assert chain.of_steps("attention")[-1] == ["chain_paused"]
    chain.post("resolve").settled("paused")
    assert "<<<<<<<" in chain[3].worktree.read("a")
    chain[3].send(writes("a", "both")).settled()
    chain.settled().post("merge")
    assert [repo.read(name) for name in "abd"] == ["both\n", "one\n", "one\n"]


def test_a_rebase_is_all_or_nothing_and_keeps_authors(chain, repo):
    before = tips(chain)
    repo.commit({"c": "theirs\n"})
    assert (chain.refusal("rebase")["code"], tips(chain)) == ("restack_conflict", before)
    repo.commit({"c": "one\n", "theirs": "t"})
    repo.git("config", "user.name", "Someone Else")
    chain.post("rebase").settled()
    assert chain[3].worktree.git("log", "--format=%an %cn %s", "main..").split("\n") == [
        "Test Someone Else Step 2",
        "Test Someone Else Step 1",
    ]


def test_a_rebase_refuses_a_merge_commit(pair, repo):
    repo.commit({"theirs": "1"})
    before = tips(pair.post("sync"))
    repo.commit({"theirs": "2"})
    assert (pair.refusal("rebase")["code"], tips(pair)) == ("merge_commit", before)


def test_a_restack_that_is_cut_short_is_finished_by_the_worker(chain, repo, monkeypatch):
    repo.commit({"theirs": "t"})
    record, calls = restacking._record, []

    def die_once(task, move):
        calls.append(task)
        if len(calls) == 2:
            raise SystemExit
        record(task, move)

    monkeypatch.setattr(restacking, "_record", die_once)
    with pytest.raises(SystemExit):
        restacking.restack(Chain.objects.get(), onto_base=True)
    assert [task.changed for task in chain.settled().tasks] == [{name: "added"} for name in "abc"]
    assert chain[3].worktree.read("theirs") == "t"


def test_discarded_steps_are_named_first_and_come_back_whole(chain, browser_client, repo):
    chain[3].worktree.write({"untracked": "u"})
    before = [task.worktree.state() for task in chain.tasks]
    preview = browser_client.get(f"/chains/{chain.id}/discard?task_id={chain[2].id}").text
    assert ("Step 2" in preview, "c, untracked" in preview, "Step 1" in preview) == (
        True,
        True,
        False,
    )
    assert chain.post("discard", taskId=chain[2].id).of_steps("title") == ["Step 1"]
    repo.git("gc", "--prune=now")
    assert [task.post("restore").worktree.state() for task in chain.tasks[1:]] == before[1:]
    chain.settled().post("merge")
    assert repo.read("untracked") == "u"


def test_unsent_comments_outlast_the_first_steps_deletion_and_its_return(pair, browser_client):
    comment = {"scope": f"chain-{pair.id}", "path": "b", "text": "Mind the gap"}
    browser_client.post(f"/tasks/{pair[1].id}/comment", comment)
    pair.post("merge", through=pair[1].id)
    for change in (pair[1].delete, lambda: pair[1].post("restore")):
        change()
        assert "Mind the gap" in browser_client.get(f"/chains/{pair.id}").text


def test_a_comment_goes_to_the_step_that_wrote_its_line(project, browser_client):
    chain = ChainHandle(project, writes("a"), writes("a", "one\\ntwo"), writes("b")).settled()
    for path, line, code in (("a", 1, "one"), ("a", 2, "two"), ("b", 1, "one")):
        comment = {"path": path, "line": line, "code": code, "text": f"About {path}{line}"}
        browser_client.post(
            f"/tasks/{chain[1].id}/comment", {"scope": f"chain-{chain.id}", **comment}
        )
    for step, own in ((2, "a2"), (3, "b1"), (1, "a1")):
        sent = chain.send_back(step, complete()).settled()[step].texts("user")[-1]
        assert [each for each in ("a1", "a2", "b1") if f"About {each}" in sent] == [own]
    page = browser_client.get(f"/chains/{chain.id}").text
    assert ("3 sent comments" in page, "to go with" in page) == (True, False)


def test_a_later_completion_keeps_the_steps_summary(pair):
    pair[2].send(complete("Resolved")).settled()
    assert pair.settled().of_steps("summary") == ["Wrote a", "Wrote b\n\nResolved"]

import pytest

from landing import pull_request_poll
from tests.support.api import HOLD
from tests.support.chains import ChainHandle, complete, writes


def counts(task):
    return [(each["additions"], each["deletions"]) for each in task.get("landings")["landings"]]


@pytest.mark.parametrize("style", ["merge", "squash"])
def test_the_bottom_lands_as_one_and_the_rest_later(project, repo, style):
    project.edit(mergeStyle=style)
    scripts = writes("a", "1\\n2"), writes("a", "1\\n3"), writes("a", "4"), complete()
    chain = ChainHandle(project, *scripts).settled()
    chain.post("merge", through=chain[2].id)
    assert (repo.read("a"), chain.of_steps("status")) == (
        "1\n3\n",
        ["done"] * 2 + ["in_review"] * 2,
    )
    assert chain[3].changed == {"a": "modified"}
    chain.post("merge")
    assert (repo.read("a"), repo.status(), chain["state"]) == ("4\n", "", "over")
    assert repo.git("rev-list", "--first-parent", "--count", "main") == "3"
    assert list(map(counts, chain.tasks)) == [[(2, 0)], [(1, 1)], [(1, 2)], [(0, 0)]]
    assert [task.changed for task in chain.tasks] == [{}] * 4


def test_a_commit_by_hand_counts_for_its_own_step(pair, browser_client):
    assert pair.of_steps("additions") == [1, 1]
    pair[1].worktree.commit({"extra": "1\n2\n"})
    pair[2].worktree.commit({"b": "1\n2\n3\n4\n"})
    assert pair.of_steps("additions") == [3, 4]
    pair.post("restack").settled()
    assert pair.of_steps("additions") == [3, 4]
    assert "+4<" in browser_client.get(f"/chains/{pair.id}").text
    pair.post("merge")
    assert list(map(counts, pair.tasks)) == [[(3, 0)], [(4, 0)]]


def test_steps_that_the_person_merged_with_git_keep_their_counts(pair, repo):
    pair[2].worktree.commit({"b": "1\n2\n3\n4\n"})
    repo.git("merge", "--ff-only", pair[2]["branch"])
    assert pair.of_steps("additions") == [1, 4]
    assert pair.post("merge")["state"] == "over"
    assert list(map(counts, pair.tasks)) == [[(1, 0)], [(4, 0)]]


def test_a_step_has_not_landed_with_a_later_one_that_lacks_its_fix(pair, repo):
    pair[1].worktree.commit({"fix": "x\n"})
    repo.git("merge", "--ff-only", pair[2]["branch"])
    assert pair.refusal("merge")["code"] == "stack_broken"
    assert (pair[1]["status"], pair[1].changed) == ("in_review", {"fix": "added"})
    assert (pair.post("restack").post("merge")["state"], repo.read("fix")) == ("over", "x\n")


def test_a_step_on_top_of_a_sync_counts_none_of_the_bases_lines(pair, repo):
    repo.commit({"big": "x\n" * 50})
    pair.post("sync").post("steps", title="Only look", description=complete()).settled()
    assert (pair.of_steps("additions"), pair.of_steps("deletions")) == ([1, 1, 0], [0, 0, 0])


def test_a_step_does_not_land_alone_with_work_that_its_diff_hides(pair, repo):
    assert pair[2].refusal("merge")["code"] == "chain_step"
    pair[1].post("merge")
    pair[2].post("merge")
    assert (repo.git("ls-files").split(), pair["state"]) == (["README.md", "a", "b"], "over")


def test_each_refusal_leaves_the_base_alone(pair, repo):
    before, first = repo.tip(), pair[1].worktree
    assert pair.refusal("merge", tree="0" * 40)["code"] == "tree_changed"
    assert pair.refusal("merge", 404, through=9999)["code"] == "not_found"
    first.write({"extra": "x"})
    assert "Step 1: It has uncommitted edits" in pair.refusal("merge")["message"]
    first.commit({"extra": "x"})
    assert "does not have all of step 1" in pair.refusal("merge")["message"]
    pair.post("restack")
    first.commit({"extra": "<<<<<<< HEAD\n"})
    assert pair.post("restack").refusal("merge")["code"] == "conflict_markers"
    assert repo.tip() == before


def test_nothing_lands_while_any_step_runs_or_has_not_started(project):
    chain = ChainHandle(project, writes("a"), HOLD, complete())
    chain[2].wrote("started")
    assert chain.refusal("merge", through=chain[1].id)["code"] == "turn_running"
    chain[2].release()
    assert chain.settled("paused").refusal("merge")["code"] == "step_not_started"


def test_a_stack_on_a_deleted_step_is_caught_and_a_rebase_leaves_that_work_out(chain, repo):
    chain[2].delete()
    assert chain.refusal("merge")["code"] == "orphaned_stack"
    chain[1].delete()
    assert chain.refusal("merge")["code"] == chain[3].refusal("merge")["code"] == "orphaned_stack"
    chain[1].post("restore")
    chain.post("rebase")
    first_turn = chain[3].get("turns")["turns"][0]["id"]
    assert chain[3].refusal("rewind", turnId=first_turn)["code"] == "restacked"
    chain.post("merge")
    assert repo.git("ls-files").split() == ["README.md", "a", "c"]


def test_a_conflict_is_resolved_in_the_top_step_and_inflates_no_count(pair, repo):
    repo.commit({"a": "theirs\n", "big": "x\n" * 50})
    assert pair.refusal("merge")["code"] == "merge_conflict"
    assert pair.post("sync").refusal("merge")["code"] == "conflict_markers"
    pair[2].worktree.write({"a": "both\n"})
    pair.post("merge")
    assert (repo.read("a"), counts(pair[1]), counts(pair[2])) == ("both\n", [(1, 0)], [(1, 0)])


@pytest.mark.parametrize("rebases", [True, False])
def test_a_step_that_was_squashed_in_elsewhere_is_recognised(project, repo, origin, rebases):
    two_commits = f"@write a zero\n@run git add -A; git commit -m Zero\n{writes('a')}"
    chain = ChainHandle(project, two_commits, writes("a", "two"), writes("c")).settled()
    repo.git("push", "origin", f"{chain[1]['branch']}:step")
    origin.theirs.git("fetch")
    origin.theirs.git("merge", "--squash", "origin/step")
    origin.theirs.git("commit", "-m", "Squashed")
    origin.theirs.git("push", "origin", "main", ":step")
    if rebases:
        assert chain.post("rebase").of_steps("status") == ["done", "in_review", "in_review"]
        assert [task.changed for task in chain.tasks[1:]] == [{"a": "modified"}, {"c": "added"}]
    else:
        repo.git("pull")
    chain.post("merge")
    assert (repo.read("a"), repo.read("c"), list(map(len, map(counts, chain.tasks)))) == (
        "two\n",
        "one\n",
        [1] * 3,
    )
    assert ("Zero" in repo.git("log", "--format=%s")) != rebases


def test_one_pull_request_lands_every_step(github, project, origin):
    chain = ChainHandle(project.edit(landsBy="pull_request"), *map(writes, "ab")).settled()
    assert chain[2].refusal("pull-request")["code"] == "chain_step"
    chain.post("merge")
    github.merge_on_the_site("squash")
    pull_request_poll.poll()
    assert (chain.of_steps("status"), len(github.state["pulls"])) == (["done"] * 2, 1)
    assert origin.bare.git("ls-tree", "--name-only", "main").split() == ["README.md", "a", "b"]


def test_a_top_step_that_changes_nothing_holds_the_resolution(project, repo):
    chain = ChainHandle(project, writes("README.md", "kept"), complete()).settled()
    repo.git("rm", "README.md")
    repo.git("commit", "-m", "Remove it")
    assert chain.refusal("merge")["code"] == "merge_conflict"
    assert chain.post("sync").refusal("merge")["code"] == "conflict_unresolved"
    chain[2].post("sync/choose", path="README.md", side="task")
    chain.post("merge")
    assert (repo.read("README.md"), chain["state"]) == ("kept\n", "over")


def test_a_last_step_that_changes_nothing_ends_without_a_commit(project, repo):
    chain = ChainHandle(project, writes("a"), complete()).settled()
    landed = chain.post("merge", through=chain[1].id) and repo.tip()
    assert (chain.post("merge")["state"], repo.tip()) == ("over", landed)


def test_work_that_an_open_pull_request_lacks_is_not_taken_as_landed(github, project):
    chain = ChainHandle(project.edit(landsBy="pull_request"), *map(writes, "ab")).settled()
    chain.post("merge")
    assert chain.refusal("merge", through=chain[1].id)["code"] == "pushed"
    assert chain.refusal("send-back", taskId=chain[1].id, feedback="Fix")["code"] == "pushed"
    chain[1].send(writes("a", "fixed"))
    chain.settled("stuck")
    github.merge_on_the_site("merge")
    pull_request_poll.poll()
    assert (chain.of_steps("status"), chain[1].changed) == (
        ["in_review", "done"],
        {"a": "modified"},
    )


def test_a_pull_request_is_not_merged_onto_a_base_that_was_not_shown(project, repo, origin, github):
    shown = origin.gains({"dropped.txt": "x"})
    chain = ChainHandle(project.edit(landsBy="pull_request"), writes("a"), writes("b")).settled()
    tree = chain.post("merge")[2].get("diff")["tree"]
    origin.bare.git("update-ref", "refs/heads/main", f"{shown}^")
    repo.git("fetch")
    assert chain.refusal("pull-request/merge", tree=tree, base=shown)["code"] == "tree_changed"
    assert origin.bare.tip("main") == origin.bare.tip(f"{shown}^")

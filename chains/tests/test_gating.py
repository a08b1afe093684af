from tasks import start_holds
from tests.support.chains import ChainHandle, complete, writes
from tests.support.waiting import wait_for


def test_a_step_advances_only_once_its_check_passes(project, gate):
    chain = ChainHandle(project.edit(checkCommand=gate.command), *map(writes, "ab"))
    gate.reached()
    wait_for(lambda: chain.of_steps("stepState") == ["checking", "planned"])
    gate.open()
    assert (chain.settled()["state"], gate.starts) == ("finished", 2)


def test_a_failure_goes_back_to_the_agent_twice_and_then_pauses(project, repo):
    repo.commit({".demo/default.txt": f"{complete()}\n"})
    project.edit(checkCommand="ls mended")
    chain = ChainHandle(project, *map(writes, "ab")).settled("paused")
    assert (chain.of_steps("pause"), chain[1].outcomes) == (["check", None], ["ok"] * 3)
    assert "No such file" in chain[1].texts("user")[-1]
    assert chain[1]["attention"] == ["chain_paused"]
    assert chain.post("continue").settled("paused")[1].outcomes == ["ok"] * 3
    chain[1].worktree.write({"mended": ""})
    chain.post("continue")
    wait_for(lambda: chain[2].outcomes)


def test_a_chain_counts_once_against_the_cap_until_it_has_all_landed(project, chain):
    def is_full(cap):
        project.edit(mostUnreviewed=cap)
        return start_holds._full_projects().exists()

    assert (is_full(1), is_full(2)) == (True, False)
    chain.post("merge", through=chain[1].id)
    assert (is_full(1), is_full(2)) == (True, False)


def test_a_step_is_not_blamed_for_its_base(project, repo):
    repo.commit({"broken": "", ".demo/default.txt": f"{complete()}\n"})
    project.edit(checkAfterTurn=True, checkCommand="test ! -e broken")
    chain = ChainHandle(project, *map(writes, "ab")).settled("paused")
    assert (chain.of_steps("pause"), chain[1].outcomes) == (["check", None], ["ok"])
    repo.git("rm", "broken")
    repo.git("commit", "-m", "Mend the base")
    assert chain.post("rebase").post("continue").settled()["state"] == "finished"


def test_a_step_that_breaks_a_passing_base_gets_its_second_tries(project, repo):
    repo.commit({".demo/default.txt": f"{complete()}\n"})
    project.edit(checkAfterTurn=True, checkCommand="test ! -e b", checkRetries=1)
    chain = ChainHandle(project, *map(writes, "ab"))
    wait_for(lambda: chain[2]["attention"] == ["chain_paused"])
    assert chain[2].outcomes == ["ok", "ok"]

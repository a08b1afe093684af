"""Random histories of actions. `bin/soak` runs many more, by setting HISTORIES."""

import itertools
import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support.histories import History

SEEDS = range(int(os.environ.get("HISTORIES", "1")))


@pytest.fixture
def new_history(api, browser_client, review_of, worker, tmp_path):
    folders = (tmp_path.resolve() / str(number) for number in itertools.count())
    return lambda succeeded: History(api, browser_client, review_of, next(folders), succeeded)


def test_each_action_can_succeed_so_the_invariants_are_put_to_work(new_history):
    history = new_history(succeeded := set())
    for step, *arguments in [
        (history.begin, "squash", "true"),
        (history.review, 0, "merge"),
        (history.stop, 1, "new.txt"),
        (history.sync, 1, "resolve"),
        (history.delete, 1),
        (history.rewind, 1, 0, True, True),
        (history.land, 1, "land", True),
        (history.reclaim, 1),
        (history.send_a_step_back, 2, "dir/é b.txt", True),
        (history.sync, 3, "resolve"),
        (history.land_the_chain, 3, "merge"),
        (history.move_away_and_back, 0),
        (history.person_commits, "lock"),
        (history.land, 0, "merge", True),
        (history.no_task_is_stuck,),
    ]:
        step(*arguments)
        history.check()
    assert succeeded >= {
        *("review merge", "stop", "sync", "restore", "rewind", "land", "reclaim", "merge"),
        *("chain send-back", "chain merge", "move", "landed"),
    }


@pytest.mark.timeout(600)
@pytest.mark.parametrize("number", SEEDS)
@pytest.mark.exhaustive
def test_no_history_loses_work_lands_it_unseen_or_gets_stuck(new_history, number):
    # The first example is always the simplest, so the second is the random one.
    each = settings(
        max_examples=2,
        stateful_step_count=25,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(lambda: new_history(set())), settings=each)

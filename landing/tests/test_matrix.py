"""Every route by which work lands, against every hazard.

A hazard is something that happens to a scene after the person has read the diff. The tables say
what each route must then answer. The routes are in tests/support/landing_routes.py, and crashes in
tests/system/test_landing_crashes.py.

`-k rewound_base` runs a row, and `-k chain_land` a column. For a route that only opens a pull
request, OK means that it is open.
"""

import time

import pytest

from tests.support.landing_queue import Polled
from tests.support.landing_routes import (
    LEFT_OUT,
    OK,
    OPEN_PR,
    PASSED_OVER,
    QUEUE,
    QUEUED,
    ROUTES,
    Scene,
)
from tests.support.reviews import offer
from tests.support.waiting import wait_for


def nothing(scene):
    pass


def accepted_review(scene):
    """No hazard, but each task must now get a receipt."""
    for task in scene.tasks:
        scene.submit(task, required=True).do("accept")


def changed_tree(scene):
    scene.worktree.write({"b": "Nobody has read this\n"})


def rewound_base(scene):
    """The same tree would bring back the commit that the person takes off."""
    scene.repo.git("reset", "--hard", "HEAD~")
    scene.share_main()


def merge_ours(scene):
    """The same tree, on a newer base, would undo the base's new work."""
    _base_gains_work(scene)
    scene.worktree.git("merge", "--strategy=ours", "--no-edit", "main")


def soft_reset(scene):
    """The same, with no merge commit to show for it."""
    _base_gains_work(scene)
    scene.worktree.git("reset", "--soft", "main")


def _base_gains_work(scene):
    scene.repo.commit({"theirs": "x\n"})
    scene.share_main()


def live_turn(scene):
    """It changes no file. In a chain it is not the step whose branch lands."""
    scene.turn = scene.new_gate("turn")
    scene.bottom.send(f"@run {scene.turn.command}")
    scene.turn.reached()


def pending_review(scene):
    """A required review of the code. Where there is a review already, it is its next revision."""
    scene.submit(scene.bottom, required=True)


def pending_document(scene):
    """A required review of something else, so an accepted review of the code stays accepted."""
    scene.bottom.post("reviews", **offer("README.md"))


def conflict_markers(scene):
    """The person reads the diff again, so nothing but the markers is amiss."""
    scene.worktree.commit({"b": "<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n"})
    scene.look()
    if review := scene.review_of(scene.top):
        assert scene.top.refusal("reviews", **offer(of=review))["code"] == "conflict_markers"


def row(hazard, usually, *, style="merge", reviews=None, **exceptions):
    """What each route answers: `usually`, but for a review's two Merges and the routes named."""
    answers = {route.name: usually for route in ROUTES}
    assert exceptions.keys() <= answers.keys()
    if reviews:
        answers |= {"review_merge": reviews, "review_pr_merge": reviews}
    return hazard, style, answers | exceptions


# The hazard comes between reading the diff and asking.
BEFORE_ASKING = [
    row(nothing, OK),
    row(nothing, OK, style="squash"),
    row(accepted_review, OK),
    row(changed_tree, "tree_changed", reviews="merge_dirty_checkout", all_accepted=LEFT_OUT),
    row(rewound_base, "tree_changed", reviews="merge_base_moved", all_accepted=LEFT_OUT),
    row(merge_ours, "tree_changed", reviews="merge_head_moved", all_accepted=LEFT_OUT),
    row(soft_reset, "tree_changed", reviews="merge_head_moved", all_accepted=LEFT_OUT),
    # Any turn outdates a review.
    row(live_turn, "turn_running", reviews="source_changed", all_accepted=LEFT_OUT),
    # A required review does not hold back opening a single task's pull request.
    row(
        pending_review,
        "review_required",
        task_pr=OK,
        reviews="invalid_transition",
        all_accepted=PASSED_OVER,
    ),
    row(
        pending_document,
        "review_required",
        task_pr=OK,
        reviews="merge_failed",
        all_accepted=LEFT_OUT,
    ),
    # No review can be opened on markers, so they can only be a commit after the accepted one.
    row(conflict_markers, "conflict_markers", reviews="merge_head_moved", all_accepted=LEFT_OUT),
]

# The hazard comes while the entry's check runs. This applies only to the routes that queue.
# A squash keeps none of the task's commits, so there only the files can give a hazard away.
WHILE_QUEUED = [
    row(changed_tree, "tree_changed"),
    row(rewound_base, "tree_changed"),
    row(rewound_base, "tree_changed", style="squash"),
    row(merge_ours, "tree_changed"),
    row(merge_ours, "tree_changed", style="squash"),
    row(soft_reset, "tree_changed"),
    row(soft_reset, "tree_changed", style="squash"),
    row(pending_review, "review_required"),
    row(conflict_markers, "tree_changed"),
    # A live turn only delays it: see the last test.
]

QUEUE_ROUTES = [route for route in ROUTES if route.way == QUEUE]


def cells(table, routes):
    return pytest.mark.parametrize(
        ("route", "hazard", "style", "expected"),
        [
            pytest.param(
                route,
                hazard,
                style,
                answers[route.name],
                id=f"{route.name}-{hazard.__name__}{'-squash' * (style == 'squash')}",
            )
            for hazard, style, answers in table
            for route in routes
        ],
    )


@pytest.fixture
def scene_for(api, worker, browser_client, tmp_path, scratch_env):
    def browser(path, body):
        return browser_client.post(path, body, content_type="application/json")

    return lambda route, style: Scene(route, api, browser, tmp_path.resolve(), scratch_env, style)


def assert_refused(scene, answer, expected, before):
    assert answer == expected, (
        f"main holds {scene.base.git('ls-tree', '--name-only', 'main').split()}"
    )
    assert scene.outside() == before
    scene.assert_not_landed()


@cells(BEFORE_ASKING, ROUTES)
def test_before_asking(scene_for, route, hazard, style, expected):
    scene = scene_for(route, style)
    hazard(scene)
    before = scene.outside()
    answer = scene.finish(scene.ask())
    if expected != OK:
        assert_refused(scene, answer, expected, before)
        return
    assert answer == OK
    if route.way == OPEN_PR:
        assert scene.ask() == OK  # it only updates the one that is open
        scene.assert_published(before["main"])
        if hazard in (pending_review, pending_document):
            return
        scene.merge_on_github()
    scene.assert_landed_once(before["main"])
    landed = scene.outside()
    scene.finish(scene.ask())  # whatever it answers, nothing lands twice
    assert scene.outside() == landed
    assert len(scene.top.get("landings")["landings"]) == 1


@cells(WHILE_QUEUED, QUEUE_ROUTES)
def test_while_queued(scene_for, route, hazard, style, expected):
    scene = scene_for(route, style)
    assert scene.ask() == QUEUED
    scene.check.reached()
    hazard(scene)
    before = scene.outside()
    assert_refused(scene, scene.finish(QUEUED), expected, before)


@pytest.mark.parametrize("route", QUEUE_ROUTES, ids=lambda route: f"{route.name}-live_turn")
def test_a_queued_entry_waits_for_a_turn_and_then_lands(scene_for, route):
    scene = scene_for(route, "merge")
    assert scene.ask() == QUEUED
    scene.check.reached()
    live_turn(scene)
    before = scene.outside()
    scene.check.open()
    check_id = wait_for(lambda: scene.entry["checkId"])
    Polled(scene.api, f"/api/checks/{check_id}").ended("passed")
    time.sleep(1)  # time for a landing that must not come
    assert (scene.entry["state"], scene.outside()) == ("queued", before)
    scene.turn.open()
    assert scene.finish(QUEUED) == OK
    scene.assert_landed_once(before["main"])

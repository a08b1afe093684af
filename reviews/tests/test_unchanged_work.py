"""A pending review whose change is still the same is accepted with one press."""

import pytest


@pytest.mark.parametrize("since", ["a turn", "a commit on the base"])
def test_one_press_takes_the_new_revision_and_accepts_it(review, repo, since):
    review.task.send("@say Only words").settled() if since == "a turn" else repo.commit({"b": "b"})
    assert "accept" in review["allowedActions"]
    body = review.body("accept")
    first, again = review.send(body), review.send(body)
    assert (first.status_code, first.json()) == (200, again.json())
    assert (review["state"], review["applicability"], len(review.history)) == (
        "accepted",
        "current",
        2,
    )
    assert review.do("merge").task["status"] == "done"


def test_a_change_that_differs_needs_a_new_review(review):
    review.task.send("@write a.txt two").settled()
    assert review.refusal("accept") == "source_changed"


def test_with_carrying_off_each_revision_is_reviewed(review, project):
    project.edit(carriesAcceptance=False)
    review.task.send("@say Only words").settled()
    assert review.refusal("accept") == "source_changed"

"""A page or a GET route never writes, even where it finds that rows and git disagree."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews import applicability
from reviews.models import Request

READS = (
    "/api/tasks/{}",
    "/api/tasks/{}/diff",
    "/api/tasks/{}/reviews",
    "/api/tasks/{}/unmerged",
    "/tasks/{}/diff",
    "/tasks/{}/review-panel",
    "/tasks/{}/delete",
    "/tasks/{}/reclaim",
)


@pytest.fixture
def writes_of(browser_client):
    def writes_of(task):
        with CaptureQueriesContext(connection) as queries:
            assert {browser_client.get(each.format(task.id)).status_code for each in READS} == {200}
        verbs = ("INSERT", "UPDATE", "DELETE")
        return [each["sql"] for each in queries if each["sql"].startswith(verbs)]

    return writes_of


def test_an_acceptance_that_the_files_have_outdated(review, writes_of, browser_client):
    review.do("accept")
    task = review.task
    task.worktree.write({"a.txt": "changed by hand"})
    assert writes_of(task) == []
    assert task.get("reviews")["requests"][0]["applicability"] == "changed"
    assert "the work has changed since" in browser_client.get(f"/tasks/{task.id}/delete").text
    applicability.reconcile_all()  # as the worker does each minute
    assert Request.objects.get().is_outdated


def test_a_base_that_has_gone(project, repo, writes_of):
    task = project.with_work({"a.txt": "one"})
    repo.git("switch", "--create", "trunk")
    project.edit(baseBranch="trunk")
    repo.git("branch", "--delete", "main")
    assert (writes_of(task), task.changed) == ([], {"a.txt": "added"})
    assert (task.merge_as_shown()["baseBranch"], repo.read("a.txt")) == ("trunk", "one")

import hashlib
import json
import os
import shutil

import pytest

from reviews import previews
from reviews.capture import document as documents
from reviews.capture import marker
from reviews.models import Submission
from tests.support.api import tool
from tests.support.reviews import offer, submit


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_an_agent_that_never_commits_submits_reads_and_withdraws(project, review_of, model, agent):
    task = project.run(f"@write a.txt one\n{submit()}\n{tool('get_review')}", agent=agent)
    review = review_of(task)
    assert (review["state"], review["applicability"], task.worktree.status()) == (
        "pending",
        "current",
        "",
    )
    assert review.artifact()["manifest"]["headSha"] == task.worktree.tip()
    assert "applicabilityReason" in json.dumps(model.requests)
    position = {"requestId": review["id"], "expectedVersion": 1}
    task.send(tool("withdraw_review", **position, idempotencyKey="w", reason="Early")).settled()
    assert (review["state"], review.actions[0]["actor"]) == ("withdrawn", "agent")


def test_pins_outlive_a_rewritten_branch_a_deleted_worktree_and_gc(review, repo):
    before, task = review.artifact(), review.task
    pins = repo.git("for-each-ref", "--format=%(refname:lstrip=4)", "refs/orchestrator/reviews")
    assert (pins.split(), "+one" in before["diff"]) == (["base", "head", "target"], True)
    task.worktree.git("reset", "--hard", "main")
    shutil.rmtree(task["worktree"])
    for ref in repo.git("for-each-ref", "--format=%(refname)", "refs/orchestrator/tasks").split():
        repo.git("update-ref", "-d", ref)
    repo.git("worktree", "prune")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    assert (review.artifact(), review["applicability"]) == (before, "changed")


def test_odd_names_are_pinned_and_a_copied_file_is_not(project, repo, review_of):
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "SECRET=1"})
    task = project.run()
    names = ["-x.txt", "a\tb.txt", "日本語/a b.md"]
    task.worktree.write(dict.fromkeys(names, "x\n") | {".gitignore": ""})
    files = review_of(task.post("reviews", **offer())).artifact()["files"]
    assert [file["path"] for file in files] == ["-x.txt", ".gitignore", *names[1:]]


def test_work_on_another_branch_is_adopted_or_refused(project, review_of):
    adopted = project.run(f"@run git switch -c other\n@write a.txt a\n{submit()}")
    assert review_of(adopted)["applicability"] == "current"
    astray = project.run("@run git commit --allow-empty -m A; git switch --detach main\n@write b b")
    assert astray.refusal("reviews", **offer())["code"] == "branch_drift"


def test_what_a_hook_reformats_is_what_is_reviewed(project, repo, review_of):
    repo.hook("pre-commit", "echo tidy > a.txt")
    review = review_of(project.run(f"@write a.txt messy\n{submit()}"))
    assert ("+tidy" in review.artifact()["diff"], review["applicability"]) == (True, "current")


def test_code_needs_changes_no_markers_and_one_merge_base(project, repo):
    task = project.run()
    assert task.refusal("reviews", **offer())["code"] == "nothing_to_review"
    task.worktree.write({"a.txt": "<<<<<<< HEAD\n"})
    assert task.refusal("reviews", **offer())["code"] == "conflict_markers"
    ours, theirs = task.worktree.commit({"a.txt": "a"}), repo.commit({"b.txt": "b"})
    repo.git("merge", "--no-edit", ours)
    task.worktree.git("merge", "--no-edit", theirs)
    task.worktree.write({"c.txt": "c"})
    assert task.refusal("reviews", **offer())["code"] == "ambiguous_base"
    assert repo.git("for-each-ref", "refs/orchestrator/reviews") == ""


def test_a_document_keeps_its_exact_bytes_and_commits_nothing(project, review_of, api):
    task, content = project.run(), "\ufeff# Café\r\n".encode()
    task.worktree.write({"docs/a b.MD": content})
    review = review_of(task.post("reviews", **offer(path=f"{task['worktree']}/docs/a b.MD")))
    assert (review.artifact()["manifest"]["path"], task.worktree.status()) == (
        "docs/a b.MD",
        "?? docs/",
    )
    task.worktree.write({"docs/a b.MD": "Other"})
    raw = api.request("GET", f"{review.path}/submissions/{review['submissionId']}/artifact/raw")
    assert (raw.content, raw["Content-Type"]) == (content, "text/markdown;charset=utf-8")
    assert raw["ETag"] == f'"{hashlib.sha256(content).hexdigest()}"'
    assert (review.artifact()["text"], review["applicability"]) == (content.decode(), "changed")


def test_a_document_that_cannot_be_one_is_refused_without_naming_the_host(project, repo):
    task = project.run()
    folder = task.worktree.path
    limit = b"x" * documents.MOST_BYTES
    task.worktree.write(
        {"a.txt": "a", "big.md": limit + b"x", "full.md": limit, "latin.md": b"\xe9"}
    )
    (folder / "out.md").symlink_to(repo.path / "README.md")
    (folder / "text.md").symlink_to("a.txt")
    os.mkfifo(folder / "pipe.md")
    for path, status, code in (
        ("a.txt", 422, "not_markdown"),
        ("text.md", 422, "not_markdown"),
        ("big.md", 422, "document_too_large"),
        ("latin.md", 422, "invalid_utf8"),
        ("out.md", 422, "outside_worktree"),
        ("../x.md", 422, "outside_worktree"),
        ("missing.md", 404, "document_not_found"),
        ("pipe.md", 404, "document_not_found"),
    ):
        error = task.refusal("reviews", status, **offer(path=path))
        assert (error["code"], "/" in error["message"]) == (code, False)
    task.post("reviews", **offer(path="full.md"))


def test_retargeting_a_link_changes_the_document_though_the_bytes_match(project, review_of):
    task = project.run("@write a.md x\n@write b.md x\n@run ln -s a.md plan.md")
    review = review_of(task.post("reviews", **offer(path="plan.md")))
    assert (review.artifact()["manifest"]["resolvedPath"], review["applicability"]) == (
        "a.md",
        "current",
    )
    (task.worktree.path / "plan.md").unlink()
    (task.worktree.path / "plan.md").symlink_to("b.md")
    assert review["applicability"] == "changed"


def test_a_document_written_between_the_two_reads_is_refused(project, monkeypatch):
    task, read = project.run("@write plan.md x"), documents.read

    def read_and_write(*arguments):
        found = read(*arguments)
        task.worktree.write({"plan.md": "y"})
        return found

    monkeypatch.setattr(documents, "read", read_and_write)
    assert task.refusal("reviews", **offer(path="plan.md"))["code"] == "source_changed"


def test_a_missing_or_foreign_marker_makes_artifacts_unavailable(review, repo, api, project):
    file = repo.path / ".git" / marker.FILE
    ours, url = file.read_text(), f"{review.path}/submissions/{review['submissionId']}/artifact"
    for spoil in (file.unlink, lambda: file.write_text("11111111-1111-4111-8111-111111111111")):
        spoil()
        assert api.refusal("GET", url)["code"] == "artifact_unavailable"
        assert (review["applicability"], review.refusal("accept")) == (
            "unavailable",
            "source_changed",
        )
    assert project.run("@write b b").refusal("reviews", **offer())["code"] == "repository_unknown"
    file.write_text(ours)
    assert review["applicability"] == "current"


def test_a_submission_replays_and_a_revision_needs_the_current_position(project, review_of, api):
    task, first = project.run("@write a.txt one"), offer()
    receipt = api.call("POST", f"{task.path}/reviews", first)
    review = review_of(task).do("accept")
    assert api.call("POST", f"{task.path}/reviews", first) == receipt
    for body, code in (
        ({**first, "summary": "Other"}, "idempotency_conflict"),
        (offer(), "version_conflict"),
        (offer(of=review, expectedVersion=1), "version_conflict"),
        (offer(of=review, expectedSubmissionId=9999), "revision_changed"),
    ):
        assert task.refusal("reviews", **body)["code"] == code
    review.resubmit(required=False)
    assert [review[key] for key in ("revision", "version", "state", "required")] == [
        2,
        3,
        "pending",
        True,
    ]
    with pytest.raises(TypeError):
        Submission.objects.first().save()


def test_with_creation_off_everything_else_still_works(project, review_of, settings):
    first = offer()
    review = review_of(project.run("@write a a").post("reviews", **first))
    settings.REVIEW_REQUESTS = False
    assert (
        project.run("@write b b").refusal("reviews", 403, **offer())["code"] == "creation_disabled"
    )
    review.task.post("reviews", **first)
    assert review.task.refusal("merge")["code"] == "review_required"
    review.resubmit().do("accept").do("merge")


def test_history_pages_and_every_id_is_checked_against_its_parent(review, document, api):
    review.resubmit().resubmit()
    page = review.task.get("reviews?limit=2")
    rest = review.task.get(f"reviews?limit=2&cursor={page['nextCursor']}")
    assert [each["revision"] for each in page["history"] + rest["history"]] == [3, 2, 1]
    assert rest["nextCursor"] is None
    for path, status in (
        (f"{review.task.path}/reviews?limit=101", 400),
        (f"{review.task.path}/reviews?request_id={document['id']}", 404),
        (f"{review.path}/submissions/{document['submissionId']}/artifact", 404),
        (
            f"{document.task.path}/reviews/{review['id']}/submissions/{review['submissionId']}/artifact",
            404,
        ),
        (f"{review.path}/submissions/{review['submissionId']}/artifact/raw", 422),
    ):
        api.refusal("GET", path, status=status)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({f"f/{number}": "x\n" for number in range(previews.MOST_PATHS)}, "path_limit"),
        ({"lock": f"{'x' * 1023}\n" * 2048}, "size_limit"),
    ],
)
def test_past_the_preview_limit_the_last_file_still_opens(
    project, review_of, browser_client, files, reason
):
    task = project.run()
    task.worktree.write({**files, "zz.txt": "the last line\n"})
    preview = review_of(task.post("reviews", **offer())).artifact()
    assert (preview["truncated"], preview["reason"], "the last line" in preview["diff"]) == (
        True,
        reason,
        False,
    )
    panel = browser_client.get(f"/tasks/{task.id}/review-panel?q=zz").text
    url = panel.partition('data-load="')[2].partition('"')[0].replace("&amp;", "&")
    assert "PREVIEW TRUNCATED" in panel
    assert "the last line" in browser_client.get(url).text


def test_since_an_earlier_revision_leaves_the_bases_movement_out(project, repo, review_of):
    lines = "".join(f"{number}\n" for number in range(20))
    repo.commit({"shared.txt": lines})
    review = review_of(project.run(f"@run echo ours >> shared.txt\n{submit()}"))
    repo.commit({"shared.txt": f"theirs\n{lines}", "theirs.txt": "t"})
    review.task.post("sync").worktree.write({"fix.txt": "fix\n"})
    review.resubmit()
    first, second = (each.artifact for each in Submission.objects.all())
    assert [file.path for file in previews.listed(repo.path, second, first).files] == ["fix.txt"]


def test_the_persons_form_revises_the_same_document_and_replays(project, review_of, browser_client):
    task = project.run("@write plan.md x")
    for key in "aab":
        browser_client.post(
            f"/tasks/{task.id}/reviews", {"path": "./plan.md", "idempotency_key": key}
        )
    assert [each["revision"] for each in review_of(task).history] == [2, 1]

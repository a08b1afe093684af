"""Converts a pull request as GitHub's API gives it."""

from collections.abc import Callable, Iterator

from projects.forges import contract
from projects.forges.contract import Check, Comment, Decision, PullRequestView, Review, Thread
from projects.forges.github.gh import Json

# Gives all of a list, by its name in `queries.LISTS` and the object that has its first page.
Pager = Callable[[Json, str], list[Json]]

_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = (None, "PENDING", "EXPECTED")
_VERDICTS = {
    "APPROVED": Decision.APPROVED,
    "CHANGES_REQUESTED": Decision.CHANGES_REQUESTED,
    "DISMISSED": Decision.NONE,
}


def view(found: Json, all_of: Pager, *, has_checks: bool) -> PullRequestView:
    rollups = (each["commit"]["statusCheckRollup"] for each in found["commits"]["nodes"])
    rollup = next(filter(None, rollups), None) if has_checks else None
    return PullRequestView(
        found["number"],
        found["state"].lower(),
        found["baseRefName"],
        found["headRefOid"],
        (found["mergeCommit"] or {}).get("oid", ""),
        _checks(all_of(rollup, "contexts") if rollup else []) if has_checks else None,
        _review(found, all_of),
        found["isDraft"],
        has_auto_merge=found["autoMergeRequest"] is not None,
        is_queued=found["isInMergeQueue"],
    )


def _checks(found: list[Json]) -> tuple[Check, ...]:
    """A check run and a commit status use different names for the same fields."""
    newest = {}
    for each in sorted(found, key=lambda each: each.get("databaseId") or 0):
        workflow = ((each.get("checkSuite") or {}).get("workflowRun") or {}).get("workflow") or {}
        name, result = (
            each.get("name") or each["context"],
            each.get("conclusion", each.get("state")),
        )
        newest[workflow.get("name"), name] = Check(
            name,
            "passed" if result in _PASSED else "pending" if result in _PENDING else "failed",
            contract.web_link(each.get("detailsUrl") or each.get("targetUrl")),
            str(each.get("databaseId") or each.get("id") or ""),
        )
    return tuple(newest.values())


def _review(found: Json, all_of: Pager) -> Review:
    reviews = [each for each in all_of(found, "reviews") if each["state"] != "PENDING"]
    decision, objection = contract.decide(
        (each["id"], _comment(each).author, _VERDICTS[each["state"]])
        for each in reviews
        if each["state"] in _VERDICTS and each["authorCanPushToRepository"]
    )
    if decision is Decision.APPROVED and found["reviewDecision"] == "REVIEW_REQUIRED":
        decision = Decision.NONE  # the repository asks for more approvals than it has
    general = (
        Thread(each["id"], (_comment(each),))
        for each in [*reviews, *all_of(found, "comments")]
        if each["body"].strip() and (each["author"] or {}).get("__typename") != "Bot"
    )
    writers = {_comment(each).author for each in reviews if each["authorCanPushToRepository"]}
    threads = contract.with_writers((*general, *_threads(found, all_of)), writers)
    return Review(decision, threads, objection)


def _threads(found: Json, all_of: Pager) -> Iterator[Thread]:
    for each in all_of(found, "reviewThreads"):
        if comments := all_of(each, "threadComments"):
            yield Thread(
                each["id"],
                tuple(map(_comment, comments)),
                each["path"],
                each["line"] or each["originalLine"],
                each["diffSide"] == "LEFT",
                contract.last_line_of(comments[0]["diffHunk"]),
                each["isResolved"],
            )


def _comment(found: Json) -> Comment:
    return Comment(found["id"], (found["author"] or {}).get("login", "ghost"), found["body"])

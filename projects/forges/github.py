"""GitHub, through the person's own `gh`."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from orchestrator.core.errors import Refusal

GH_SECONDS = 90
_NEEDS_LOGIN = 4  # gh's exit status
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = ("", "PENDING", "EXPECTED")
# `gh pr view` offers no `isInMergeQueue`, and Debian's gh no `autoMergeRequest` either.
_PENDING_MERGE = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) { id state isInMergeQueue autoMergeRequest { enabledAt } }
  }
}"""
_DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }"
_CALL_OFF_TRIES = 3  # auto-merge may queue the PR meanwhile, and may stay on after a dequeue


@dataclass(frozen=True)
class PullRequestView:
    """A pull request as GitHub has it now."""

    state: str
    base_branch: str
    head: str
    merge_commit: str
    checks: list[dict[str, str]]


@dataclass(frozen=True)
class MergeStatus:
    """Whether GitHub will merge a pull request by itself, through auto-merge or its merge queue."""

    node_id: str
    state: str
    has_auto_merge: bool
    is_queued: bool

    @property
    def is_pending(self) -> bool:
        return self.state == "open" and (self.has_auto_merge or self.is_queued)


def run(folder: Path, *arguments: str, stdin: str = "") -> str:
    quiet = {
        "GH_PROMPT_DISABLED": "1",
        "GH_NO_UPDATE_NOTIFIER": "1",
        "NO_COLOR": "1",
        "GH_PAGER": "",
    }
    try:
        done = subprocess.run(
            ["gh", *arguments],
            cwd=folder if folder.exists() else "/",
            env={**os.environ, **quiet},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=GH_SECONDS,
        )
    except FileNotFoundError:
        message = "Pull requests need the GitHub CLI. Install it, then run `gh auth login`."
        raise Refusal("gh_missing", message) from None
    except subprocess.TimeoutExpired:
        raise Refusal(
            "gh_timeout", f"gh did not answer in {GH_SECONDS} seconds.", retryable=True
        ) from None
    if done.returncode == _NEEDS_LOGIN or (
        done.returncode and "gh auth login" in done.stderr and "HTTP 401" in done.stderr
    ):
        raise Refusal("gh_signed_out", "The GitHub CLI is not signed in. Run `gh auth login`.")
    if done.returncode:
        raise Refusal(
            "gh_failed",
            f"gh {' '.join(arguments[:2])} failed: {done.stderr.strip()[-2000:]}",
            retryable=True,
        )
    return done.stdout


def open_for(folder: Path, repository: list[str], branch: str) -> list[dict[str, str]]:
    """The open pull requests from a branch of this name, each with `url` and `headRefOid`."""
    asked = (f"--head={branch}", "--state=open", "--json=url,headRefOid")
    found: list[dict[str, str]] = json.loads(run(folder, "pr", "list", *repository, *asked))
    return found


def view(folder: Path, url: str) -> PullRequestView:
    fields = "--json=state,baseRefName,headRefOid,mergeCommit,statusCheckRollup"
    found = json.loads(run(folder, "pr", "view", url, fields))
    merge_commit = (found["mergeCommit"] or {}).get("oid", "")
    checks = [_check(each) for each in found["statusCheckRollup"] or ()]
    return PullRequestView(
        found["state"].lower(), found["baseRefName"], found["headRefOid"], merge_commit, checks
    )


def merge_status(folder: Path, url: str) -> MergeStatus:
    owner, name, _, number = url.split("/")[-4:]
    fields = (f"--raw-field=owner={owner}", f"--raw-field=name={name}", f"--field=number={number}")
    found = _graphql(folder, url, _PENDING_MERGE, *fields)["repository"]["pullRequest"]
    return MergeStatus(
        found["id"],
        found["state"].lower(),
        has_auto_merge=found["autoMergeRequest"] is not None,
        is_queued=found["isInMergeQueue"],
    )


def call_off_merge(folder: Path, url: str, status: MergeStatus) -> MergeStatus:
    """End the auto-merge and leave the merge queue. Returns what GitHub says afterwards.

    gh's exit status proves nothing: `--disable-auto` succeeds, and does nothing, for a queued pull
    request, and fails for one whose auto-merge has already ended.
    """
    failure = Refusal("still_set_to_merge", "GitHub still has it set to merge.", retryable=True)
    for _ in range(_CALL_OFF_TRIES):
        if not status.is_pending:
            break
        try:
            if status.is_queued:
                _graphql(folder, url, _DEQUEUE, f"--raw-field=id={status.node_id}")
            else:
                run(folder, "pr", "merge", url, "--disable-auto")
        except Refusal as refusal:
            failure = refusal
        before, status = status, merge_status(folder, url)
        if status == before:
            break
    if status.is_pending:
        raise failure
    return status


def _graphql(folder: Path, url: str, query: str, *fields: str) -> Any:
    options = (f"--hostname={urlsplit(url).hostname}", f"--raw-field=query={query}", *fields)
    return json.loads(run(folder, "api", "graphql", *options))["data"]


def _check(found: dict[str, Any]) -> dict[str, str]:
    """Normalise a check run or a commit status, which use different names for the same fields."""
    result = found.get("conclusion") or found.get("state") or ""
    link = found.get("detailsUrl") or found.get("targetUrl") or ""
    return {
        "name": found.get("name") or found.get("context") or "check",
        "state": "passed" if result in _PASSED else "pending" if result in _PENDING else "failed",
        "url": link if link.startswith(("https://", "http://")) else "",
    }

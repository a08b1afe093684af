"""GitHub, through the person's own `gh`."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.core.errors import Refusal

GH_SECONDS = 90
_NEEDS_LOGIN = 4  # gh's exit status
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = ("", "PENDING", "EXPECTED")


@dataclass(frozen=True)
class Seen:
    """A pull request as GitHub has it now."""

    state: str
    base_branch: str
    head: str
    merge_commit: str
    checks: list[dict[str, str]]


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


def view(folder: Path, url: str) -> Seen:
    fields = "--json=state,baseRefName,headRefOid,mergeCommit,statusCheckRollup"
    found = json.loads(run(folder, "pr", "view", url, fields))
    merge_commit = (found["mergeCommit"] or {}).get("oid", "")
    checks = [_check(each) for each in found["statusCheckRollup"] or ()]
    return Seen(
        found["state"].lower(), found["baseRefName"], found["headRefOid"], merge_commit, checks
    )


def _check(found: dict[str, Any]) -> dict[str, str]:
    """A check run and a commit status name the same things differently."""
    result = found.get("conclusion") or found.get("state") or ""
    link = found.get("detailsUrl") or found.get("targetUrl") or ""
    return {
        "name": found.get("name") or found.get("context") or "check",
        "state": "passed" if result in _PASSED else "pending" if result in _PENDING else "failed",
        "url": link if link.startswith(("https://", "http://")) else "",
    }

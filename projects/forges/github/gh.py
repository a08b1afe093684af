"""GitHub's API, through the person's own `gh`. Only `gh api` is used, which every version has."""

import json
import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.parser import HeaderParser
from pathlib import Path
from typing import Any

from orchestrator.core.errors import Refusal
from projects.forges import contract
from projects.forges.contract import Unavailable

Json = dict[str, Any]

_NEEDS_LOGIN = 4  # gh's exit status
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "GH_PAGER": ""}
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_SPOILS_OUTPUT = ("CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG")


@dataclass(frozen=True)
class Answer:
    status: int
    body: str


def run(
    *arguments: str, stdin: str = "", folder: Path = Path("/"), host: str = ""
) -> subprocess.CompletedProcess[str]:
    # gh would send an Enterprise token to any host, and a remote can name any.
    is_named = host.lower() in ("", os.environ.get("GH_HOST", "").lower())
    left_out = (*_SPOILS_OUTPUT, *(() if is_named else _ENTERPRISE_TOKENS))
    env = {name: value for name, value in os.environ.items() if name not in left_out}
    try:
        return subprocess.run(
            ["gh", *arguments],
            cwd=folder,
            env=env | _QUIET,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=contract.SECONDS,
        )
    except FileNotFoundError:
        message = "Pull requests need the GitHub CLI. Install it, then run `gh auth login`."
        raise Unavailable("gh_missing", message) from None
    except subprocess.TimeoutExpired:
        message = f"GitHub did not answer in {contract.SECONDS} seconds."
        raise Unavailable("gh_timeout", message) from None


def request(host: str, path: str, *options: str, body: Json | None = None) -> Answer:
    sending = ("--input", "-") if body else ()
    arguments = ("api", path, "--hostname", host, "--include", *sending, *options)
    done = run(*arguments, stdin=json.dumps(body) if body else "", host=host)
    head, _, text = done.stdout.partition("\n\n")
    status_line, _, headers = head.partition("\n")
    status = int(status_line.split()[1]) if status_line.startswith("HTTP/") else 0
    if done.returncode == _NEEDS_LOGIN or status == 401:
        raise _signed_out(host)
    if status == 429 or (done.returncode and "rate limit" in done.stderr.lower()):
        retry_at = _reset_time(dict(HeaderParser().parsestr(headers.lower())))
        raise Unavailable("forge_rate_limited", "GitHub’s rate limit is reached.", retry_at)
    if not status or status >= 500:
        raise Unavailable("gh_failed", f"GitHub cannot be reached. {done.stderr.strip()[-500:]}")
    if done.returncode and "escape-sequences" in done.stderr and not options:
        return request(host, path, "--allow-escape-sequences")  # a newer gh guards terminals so
    return Answer(status, text)


def _signed_out(host: str) -> Unavailable:
    return Unavailable(
        "gh_signed_out",
        f"The GitHub CLI is not signed in to {host}. Run `gh auth login` or, if that is a "
        "Gitea or Forgejo, add it in Settings → Forges.",
    )


def repository_of(folder: Path) -> str:
    """The URL of the repository that gh would choose there, as it may by GH_REPO, if any."""
    named = filter(None, [os.environ.get("GH_REPO")])  # this command alone does not read it
    done = run("repo", "view", "--json=url", *named, folder=folder)
    if done.returncode == _NEEDS_LOGIN or "HTTP 401" in done.stderr:
        raise _signed_out("this repository’s host")
    if done.returncode and "git remote" not in done.stderr:
        raise Unavailable("gh_failed", f"GitHub cannot be reached. {done.stderr.strip()[-500:]}")
    return "" if done.returncode else str(json.loads(done.stdout)["url"])


def _reset_time(headers: Mapping[str, str]) -> datetime | None:
    with suppress(KeyError, ValueError):
        if "retry-after" in headers:
            return datetime.now(UTC) + timedelta(seconds=int(headers["retry-after"]))
        return datetime.fromtimestamp(int(headers["x-ratelimit-reset"]), UTC)
    return None


def graphql(host: str, query: str, **variables: Any) -> Json:
    found = _ask(host, query, variables)
    if found.get("errors") or not found.get("data"):
        raise _refusal(found)
    data: Json = found["data"]
    return data


def read_partly(host: str, query: str, **variables: Any) -> tuple[Json, set[str]]:
    """The fields of `repository`, and the names of those in which an error has left a null."""
    found = _ask(host, query, variables)
    if not (fields := (found.get("data") or {}).get("repository")):
        raise _refusal(found)
    return fields, {each["path"][1] for each in found.get("errors", ()) if each.get("path", ())[1:]}


def _ask(host: str, query: str, variables: Json) -> Json:
    answer = request(host, "graphql", body={"query": query, "variables": variables})
    try:
        found: Json = json.loads(answer.body)
    except ValueError:
        raise Unavailable("gh_failed", f"{host} did not answer as GitHub does.") from None
    return found


def _refusal(found: Json) -> Refusal:
    said = " ".join(each.get("message", "") for each in found.get("errors") or [found])
    code = "head_moved" if "Head branch was modified" in said else "gh_failed"
    return Refusal(code, f"GitHub refused: {said[:2000]}", retryable=code == "gh_failed")

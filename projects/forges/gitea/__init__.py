"""Gitea, and Forgejo, which has the same API."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any
from urllib.parse import quote, urljoin

from orchestrator.core.errors import Refusal
from projects.forges import contract
from projects.forges.contract import (
    Check,
    Comment,
    Decision,
    Forge,
    Issue,
    Method,
    Permissions,
    Proposal,
    PullRequestView,
    Review,
    Summary,
    Thread,
)
from projects.forges.gitea.client import Client, Rejected

Json = dict[str, Any]

_OVERDUE_AT_ONCE = 3
_CHECKING_PAUSES = (0.5, 1, 2, 4)  # after a push, it needs a moment to see whether that can merge
_DRAFT_MARK = re.compile(r"^(WIP:|\[WIP\])\s*", re.IGNORECASE)
_VERDICTS = {"APPROVED": Decision.APPROVED, "REQUEST_CHANGES": Decision.CHANGES_REQUESTED}
_STATES: dict[str, Any] = {"pending": "pending", "failure": "failed", "error": "failed"}
_ALLOWED = {
    Method.MERGE: "allow_merge_commits",
    Method.SQUASH: "allow_squash_merge",
    Method.REBASE: "allow_rebase",
}


def verify(site: str, token: str) -> None:
    if "version" not in (Client(site, token).get("/version") or ()):
        raise Refusal("forge_refused", f"{site} does not answer as a Gitea or a Forgejo.")


class Gitea(Forge):
    """It can wait to merge, but would then merge whatever was pushed since, so we never ask it."""

    label = "Gitea"

    def __init__(self, site: str, repository: str, token: str) -> None:
        super().__init__(site, repository)
        self._api, self._path = Client(site, token), f"/repos/{quote(repository)}"

    def permissions(self) -> Permissions:
        found = self._api.get(self._path)
        methods = tuple(method for method, field in _ALLOWED.items() if found[field])
        return Permissions(found["permissions"]["push"], methods)

    def can_write(self, login: str) -> bool | None:
        if not any(each["login"] == login for each in self._api.get(f"{self._path}/assignees")):
            return False
        with suppress(Rejected):  # only an administrator may ask
            found = self._api.get(f"{self._path}/collaborators/{quote(login)}/permission")
            return found["permission"] in ("write", "admin", "owner")
        # An organisation's readers can be assigned too. A person's repository has no teams.
        try:
            self._api.get(f"{self._path}/teams")
        except Rejected as rejection:
            return True if rejection.http_status == 405 else None
        return None

    def issues(self) -> list[Issue]:
        listed = self._api.get_all(f"{self._path}/issues", state="open", type="issues")
        return [Issue(each["number"], each["title"]) for each in listed if not each["pull_request"]]

    def issue(self, number: int) -> Issue | None:
        try:
            found = self._api.get(f"{self._path}/issues/{number}")
        except Rejected as rejection:
            if rejection.http_status == 404:
                return None
            raise
        if found["pull_request"]:
            return None
        return Issue(number, found["title"], found["body"], f"{self.url}/issues/{number}")

    def open_pull_requests(self, branch: str = "") -> list[Summary]:
        return [
            Summary(
                each["number"],
                self._url_of(each),
                each["title"],
                each["base"]["ref"],
                each["head"]["ref"],
                (each["head"]["repo"] or {}).get("full_name", ""),
                each["head"]["sha"],
            )
            for each in self._api.get_all(f"{self._path}/pulls", state="open")
            if branch in ("", each["head"]["ref"])
        ]

    def _url_of(self, pull: Json) -> str:
        """Not its own `html_url`: the server may call itself by another name than we do."""
        return f"{self.url}/pulls/{pull['number']}"

    def view(self, number: int) -> PullRequestView:
        return self._view(self._api.get(f"{self._path}/pulls/{number}"), with_review=True)

    def poll(self, stamps: Mapping[int, str], overdue: Sequence[int]) -> list[PullRequestView]:
        """Checks and resolved threads change no stamp, so pull requests take turns to be read."""
        listed = {
            each["number"]: each for each in self._api.get_all(f"{self._path}/pulls", state="open")
        }
        found = []
        for number, stamp in stamps.items():
            if number not in listed:
                with suppress(Rejected):  # it was deleted
                    found.append(self.view(number))
            elif (has_changed := _stamp(listed[number]) != stamp) or number in overdue[
                :_OVERDUE_AT_ONCE
            ]:
                with_review = has_changed or number == overdue[0]
                found.append(self._view(listed[number], with_review=with_review))
        return found

    def _view(self, pull: Json, *, with_review: bool) -> PullRequestView:
        head = pull["head"]["sha"]
        statuses = self._api.get_all(f"{self._path}/commits/{head}/status", "statuses")
        checks = (
            Check(
                each["context"] or "check",
                _STATES.get(each["status"], "passed"),
                contract.web_link(each["target_url"] and urljoin(self.site, each["target_url"])),
                str(each["id"]),
            )
            for each in statuses
        )
        return PullRequestView(
            pull["number"],
            "merged" if pull["merged"] else pull["state"],
            pull["base"]["ref"],
            head,
            pull["merge_commit_sha"] or "",
            tuple(checks),
            self._review(pull) if with_review else None,
            bool(pull.get("draft")),
            stamp=_stamp(pull),
        )

    def _review(self, pull: Json) -> Review:
        path = f"{self._path}/pulls/{pull['number']}/reviews"
        reviews = [each for each in self._api.get_all(path) if each["state"] != "PENDING"]
        decision, objection = contract.decide(
            (
                str(each["id"]),
                _comment(each).author,
                Decision.NONE if each["dismissed"] else _VERDICTS[each["state"]],
            )
            for each in reviews
            if each["state"] in _VERDICTS and each["official"]
        )
        said = (
            self._api.get(f"{self._path}/issues/{pull['number']}/comments")
            if pull["comments"]
            else []
        )
        general = [*(_comment(each, "review-") for each in reviews), *map(_comment, said)]
        on_lines = [
            comment
            for each in reviews
            if each["comments_count"]
            for comment in self._api.get(f"{path}/{each['id']}/comments")
        ]
        alone = (Thread(each.id, (each,)) for each in general if each.body.strip())
        verdicts = (each for each in reviews if each["state"] in _VERDICTS and each["official"])
        writers = {_comment(each).author for each in verdicts}
        return Review(
            decision, contract.with_writers((*alone, *_threads(on_lines)), writers), objection
        )

    def open(self, proposal: Proposal) -> str:
        owner = proposal.repository.partition("/")[0]
        is_from_a_fork = proposal.repository.lower() != self.repository.lower()
        opened = self._api.send(
            "POST",
            f"{self._path}/pulls",
            base=proposal.base_branch,
            head=f"{owner}:{proposal.branch}" if is_from_a_fork else proposal.branch,
            title=f"{'WIP: ' * proposal.is_draft}{proposal.title}",
            body=proposal.body,
        )
        return self._url_of(opened)

    def retarget(self, number: int, base_branch: str) -> None:
        self._api.send("PATCH", f"{self._path}/pulls/{number}", base=base_branch)

    def mark_ready(self, number: int) -> None:
        title = self._api.get(path := f"{self._path}/pulls/{number}")["title"]
        self._api.send("PATCH", path, title=_DRAFT_MARK.sub("", title))

    def merge(self, number: int, head: str, method: Method, *, may_wait: bool) -> None:
        path = f"{self._path}/pulls/{number}/merge"
        for pause in (*_CHECKING_PAUSES, None):
            try:
                self._api.send("POST", path, Do=method.value, head_commit_id=head)
            except Rejected as rejection:
                if "head out of date" in rejection.message:
                    raise Refusal("head_moved", "Another commit has been pushed to it.") from None
                if pause is None or "try again later" not in rejection.message:
                    raise
                time.sleep(pause)
            else:
                return

    def reply(self, number: int, thread: Thread, text: str) -> str:
        if not thread.path:
            return str(
                self._api.send("POST", f"{self._path}/issues/{number}/comments", body=text)["id"]
            )
        # A comment on the same line joins that line's conversation.
        place = {"old_position" if thread.on_removed_line else "new_position": thread.line}
        path, comments = (
            f"{self._path}/pulls/{number}/reviews",
            [{"path": thread.path, "body": text, **place}],
        )
        review = self._api.send("POST", path, event="COMMENT", comments=comments)
        return str(self._api.get(f"{path}/{review['id']}/comments")[-1]["id"])

    def resolve(self, thread: Thread) -> bool:
        if not thread.path:
            return False
        try:
            self._api.send("POST", f"{self._path}/pulls/comments/{thread.id}/resolve")
        except Rejected as rejection:
            if rejection.http_status not in (404, 405):  # as Gitea 1.25 answers
                raise
            return False
        return True


def _stamp(pull: Json) -> str:
    fields = (
        pull["updated_at"],
        pull["comments"],
        pull.get("review_comments"),
        pull["base"]["ref"],
    )
    return " ".join(map(str, (pull["head"]["sha"], *fields)))


def _comment(found: Json, prefix: str = "") -> Comment:
    return Comment(
        f"{prefix}{found['id']}", (found["user"] or {}).get("login", "ghost"), found["body"]
    )


def _threads(comments: list[Json]) -> Iterator[Thread]:
    """Gitea has no threads, and shows the comments on one line together."""

    def place(comment: Json) -> tuple[str, int, int]:
        return comment["path"], comment["position"], comment["original_position"]

    for (path, new, old), group in groupby(
        sorted(comments, key=lambda each: (place(each), each["id"])), place
    ):
        first, *_ = together = list(group)
        yield Thread(
            str(first["id"]),
            tuple(map(_comment, together)),
            path,
            new or old or None,
            not new,
            contract.last_line_of(first["diff_hunk"]),
            bool(first["resolver"]),
        )

"""GitHub and GitHub Enterprise."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

from orchestrator.core.errors import Refusal
from projects.forges.contract import (
    Check,
    Forge,
    Issue,
    Method,
    Permissions,
    Proposal,
    PullRequestView,
    Summary,
    Thread,
)
from projects.forges.github import gh, queries, views
from projects.forges.github.gh import Json

_IN_ONE_QUERY = 25
_MERGEABLE_NOW = ("CLEAN", "HAS_HOOKS", "UNSTABLE")
_ALLOWED = {
    Method.MERGE: "mergeCommitAllowed",
    Method.SQUASH: "squashMergeAllowed",
    Method.REBASE: "rebaseMergeAllowed",
}


class GitHub(Forge):
    label = "GitHub"
    can_wait_to_merge = True

    def __init__(self, site: str, repository: str) -> None:
        host = (urlsplit(site).hostname or "").removeprefix("www.")
        self._host = "github.com" if host == "ssh.github.com" else host
        self._names = dict(zip(("owner", "name"), repository.partition("/")[::2], strict=True))
        super().__init__(f"https://{self._host}", repository)

    def _read(self, query: str, **variables: Any) -> Json:
        found: Json = gh.graphql(self._host, query, **self._names, **variables)["repository"]
        return found

    def _read_all(self, query: str, field: str, **variables: Any) -> list[Json]:
        page = self._read(query, **variables)[field]
        found: list[Json] = page["nodes"]
        while page["pageInfo"]["hasNextPage"]:
            page = self._read(query, after=page["pageInfo"]["endCursor"], **variables)[field]
            found += page["nodes"]
        return found

    def _rest_of(self, holder: Json, name: str) -> list[Json]:
        page = holder[field := queries.LISTS[name][1]]
        found: list[Json] = page["nodes"]
        while page["pageInfo"]["hasNextPage"]:
            after = {"id": holder["id"], "after": page["pageInfo"]["endCursor"]}
            page = gh.graphql(self._host, queries.next_page(name), **after)["node"][field]
            found += page["nodes"]
        return found

    def _write(self, name: str, selection: str = "clientMutationId", **values: Any) -> Json:
        found: Json = gh.graphql(self._host, queries.mutation(name, selection), input=values)[name]
        return found

    def _state(self, number: int) -> Json:
        found: Json = self._read(queries.MERGE_STATE, number=number)["pullRequest"]
        return found

    def permissions(self) -> Permissions:
        found = self._read(queries.PERMISSIONS)
        methods = tuple(method for method, field in _ALLOWED.items() if found[field])
        return Permissions(found["viewerPermission"] not in ("READ", "TRIAGE"), methods)

    def can_write(self, login: str) -> bool | None:
        path = f"repos/{self.repository}/collaborators/{quote(login, safe='')}/permission"
        answer = gh.request(self._host, path)
        if answer.status == 403:  # only someone who can push may ask
            return None
        return answer.status == 200 and json.loads(answer.body)["permission"] in ("admin", "write")

    def issues(self) -> list[Issue]:
        return [Issue(**each) for each in self._read_all(queries.ISSUES, "issues")]

    def issue(self, number: int) -> Issue | None:
        found = gh.read_partly(self._host, queries.ISSUE, **self._names, number=number)[0]["issue"]
        return Issue(**found) if found else None

    def open_pull_requests(self, branch: str = "") -> list[Summary]:
        listed = self._read_all(queries.OPEN_PULL_REQUESTS, "pullRequests", branch=branch or None)
        return [
            Summary(
                each["number"],
                each["url"],
                each["title"],
                each["baseRefName"],
                each["headRefName"],
                (each["headRepository"] or {}).get("nameWithOwner", ""),
                each["headRefOid"],
            )
            for each in listed
        ]

    def view(self, number: int) -> PullRequestView:
        if found := self._views([number]):
            return found[0]
        raise Refusal("gh_failed", f"GitHub has no pull request #{number} in {self.repository}.")

    def poll(self, stamps: Mapping[int, str], overdue: Sequence[int]) -> list[PullRequestView]:
        numbers = list(stamps)
        starts = range(0, len(numbers), _IN_ONE_QUERY)
        return [view for at in starts for view in self._views(numbers[at : at + _IN_ONE_QUERY])]

    def _views(self, numbers: list[int]) -> list[PullRequestView]:
        """A fine-grained token may not read checks, and one pull request may be gone."""
        data, faulty = gh.read_partly(self._host, queries.pull_requests(numbers), **self._names)
        return [
            views.view(found, self._rest_of, has_checks=alias not in faulty)
            for alias, found in data.items()
            if found
        ]

    def open(self, proposal: Proposal) -> str:
        owner = proposal.repository.partition("/")[0]
        is_from_a_fork = proposal.repository.lower() != self.repository.lower()
        opened = self._write(
            "createPullRequest",
            "pullRequest { url }",
            repositoryId=self._read(queries.PERMISSIONS)["id"],
            baseRefName=proposal.base_branch,
            headRefName=f"{owner}:{proposal.branch}" if is_from_a_fork else proposal.branch,
            title=proposal.title,
            body=proposal.body,
            draft=proposal.is_draft,
        )
        return str(opened["pullRequest"]["url"])

    def retarget(self, number: int, base_branch: str) -> None:
        self._write(
            "updatePullRequest", pullRequestId=self._state(number)["id"], baseRefName=base_branch
        )

    def mark_ready(self, number: int) -> None:
        self._write("markPullRequestReadyForReview", pullRequestId=self._state(number)["id"])

    def merge(self, number: int, head: str, method: Method, *, may_wait: bool) -> None:
        state = self._state(number)
        pinned = {"pullRequestId": state["id"], "expectedHeadOid": head}
        is_ready, has_queue = (
            state["mergeStateStatus"] in _MERGEABLE_NOW,
            state["isMergeQueueEnabled"],
        )
        if has_queue and is_ready:
            self._write("enqueuePullRequest", **pinned)
        elif not is_ready and (may_wait or has_queue):
            self._write("enablePullRequestAutoMerge", mergeMethod=method.upper(), **pinned)
        else:
            self._write("mergePullRequest", mergeMethod=method.upper(), **pinned)

    def call_off_merge(self, view: PullRequestView) -> None:
        node_id = self._state(view.number)["id"]
        if view.is_queued:
            self._write("dequeuePullRequest", id=node_id)
        else:
            self._write("disablePullRequestAutoMerge", pullRequestId=node_id)

    def reply(self, number: int, thread: Thread, text: str) -> str:
        if thread.path:
            about = {"pullRequestReviewThreadId": thread.id, "body": text}
            return str(
                self._write("addPullRequestReviewThreadReply", "comment { id }", **about)[
                    "comment"
                ]["id"]
            )
        about = {"subjectId": self._state(number)["id"], "body": text}
        return str(
            self._write("addComment", "commentEdge { node { id } }", **about)["commentEdge"][
                "node"
            ]["id"]
        )

    def resolve(self, thread: Thread) -> bool:
        if thread.path:
            self._write("resolveReviewThread", threadId=thread.id)
        return bool(thread.path)

    def log_of(self, check: Check) -> str:
        """One job's log can be had while others of its run are still going."""
        if not (job := re.search(r"/actions/runs/\d+/job/(\d+)", check.url)):
            return ""
        answer = gh.request(self._host, f"repos/{self.repository}/actions/jobs/{job[1]}/logs")
        return answer.body if answer.status == 200 else ""

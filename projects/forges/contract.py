"""What Orchestrator asks of a forge, such as GitHub. A forge knows no task, project or database."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Literal

from orchestrator.core.errors import Refusal

SECONDS = 20  # for any one request


class Unavailable(Refusal):
    """The forge is down, slow, rate-limited or refusing our login, whatever was asked of it."""

    def __init__(self, code: str, message: str, retry_at: datetime | None = None) -> None:
        super().__init__(code, message, retryable=True)
        self.retry_at = retry_at


class Method(StrEnum):
    MERGE = "merge"
    SQUASH = "squash"
    REBASE = "rebase"


class Decision(StrEnum):
    NONE = ""
    APPROVED = "approved"
    CHANGES_REQUESTED = "changes_requested"


@dataclass(frozen=True)
class Permissions:
    can_push: bool
    methods: tuple[Method, ...]


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str = ""
    url: str = ""


@dataclass(frozen=True)
class Check:
    """The newest run of one check."""

    name: str
    state: Literal["pending", "passed", "failed"]
    url: str = ""
    id: str = ""  # another run of it has another


@dataclass(frozen=True)
class Comment:
    id: str
    author: str
    body: str
    is_by_writer: bool = False  # if one of its author's reviews shows that they have write access


@dataclass(frozen=True)
class Thread:
    """Comments on one line, or with no `path` a single comment on the whole pull request."""

    id: str
    comments: tuple[Comment, ...]
    path: str = ""
    line: int | None = None
    on_removed_line: bool = False
    code: str = ""  # that line, as it read then
    resolved: bool = False


@dataclass(frozen=True)
class Review:
    decision: Decision
    threads: tuple[Thread, ...]
    objection: str = ""  # the ids of the reviews that ask for changes


@dataclass(frozen=True)
class Summary:
    """An open pull request, as a list gives it."""

    number: int
    url: str
    title: str
    base_branch: str
    branch: str
    repository: str  # the one that has `branch`, as owner/name
    head: str


@dataclass(frozen=True)
class PullRequestView:
    """A pull request as the forge has it now."""

    number: int
    state: str  # open, merged or closed
    base_branch: str
    head: str
    merge_commit: str
    checks: tuple[Check, ...] | None  # None if our login may not read them
    review: Review | None  # None if it was not read this time
    is_draft: bool = False
    has_auto_merge: bool = False
    is_queued: bool = False
    stamp: str = ""  # changes whenever it is pushed to or commented on, if the forge can tell

    @property
    def is_set_to_merge(self) -> bool:
        return self.state == "open" and (self.has_auto_merge or self.is_queued)


@dataclass(frozen=True)
class Proposal:
    title: str
    body: str
    base_branch: str
    branch: str
    repository: str  # the one that has `branch`
    is_draft: bool = False


class Forge(ABC):
    """One repository there. Each method makes requests, pages lists to their end, or refuses."""

    label: str
    # Without this, `merge` is never asked to wait, and we merge once the checks have passed.
    can_wait_to_merge = False

    def __init__(self, site: str, repository: str) -> None:
        self.site, self.repository = site, repository

    @property
    def url(self) -> str:
        return f"{self.site}/{self.repository}"

    @abstractmethod
    def permissions(self) -> Permissions: ...

    @abstractmethod
    def can_write(self, login: str) -> bool | None:
        """None if our own login may not know."""

    @abstractmethod
    def issues(self) -> list[Issue]:
        """The open ones, without pull requests or bodies."""

    @abstractmethod
    def issue(self, number: int) -> Issue | None: ...

    @abstractmethod
    def open_pull_requests(self, branch: str = "") -> list[Summary]: ...

    @abstractmethod
    def view(self, number: int) -> PullRequestView: ...

    @abstractmethod
    def poll(self, stamps: Mapping[int, str], overdue: Sequence[int]) -> list[PullRequestView]:
        """In a few requests: each of `stamps` that has changed, and the first few of `overdue`."""

    @abstractmethod
    def open(self, proposal: Proposal) -> str:
        """Returns the new pull request's URL."""

    @abstractmethod
    def retarget(self, number: int, base_branch: str) -> None: ...

    @abstractmethod
    def mark_ready(self, number: int) -> None:
        """Make a draft an ordinary pull request."""

    @abstractmethod
    def merge(self, number: int, head: str, method: Method, *, may_wait: bool) -> None:
        """Refuses with `head_moved` unless the pull request is still at `head`."""

    def call_off_merge(self, view: PullRequestView) -> None:
        """Ask to leave the merge queue, or else to end the auto-merge."""
        raise NotImplementedError

    @abstractmethod
    def reply(self, number: int, thread: Thread, text: str) -> str:
        """Returns the new comment's id."""

    @abstractmethod
    def resolve(self, thread: Thread) -> bool:
        """Returns False if the forge has no way to."""

    def log_of(self, check: Check) -> str:
        """Empty if there is none to be had."""
        return ""


def decide(opinions: Iterable[tuple[str, str, Decision]]) -> tuple[Decision, str]:
    """The decision and the objection. Each opinion is an id, an author and a verdict, in order."""
    latest = {author: (review_id, verdict) for review_id, author, verdict in opinions}
    against = [each for each, verdict in latest.values() if verdict is Decision.CHANGES_REQUESTED]
    if against:
        return Decision.CHANGES_REQUESTED, " ".join(sorted(against))
    is_approved = any(verdict is Decision.APPROVED for _, verdict in latest.values())
    return Decision.APPROVED if is_approved else Decision.NONE, ""


def with_writers(threads: Iterable[Thread], writers: Collection[str]) -> tuple[Thread, ...]:
    def marked(comment: Comment) -> Comment:
        return replace(comment, is_by_writer=comment.author in writers)

    return tuple(replace(each, comments=tuple(map(marked, each.comments))) for each in threads)


def last_line_of(hunk: str) -> str:
    """Both forges cut a comment's hunk off at the line that it is about."""
    lines = [line for line in hunk.rstrip("\n").split("\n") if not line.startswith(("\\", "@@"))]
    return lines[-1][1:].rstrip()[:500] if lines else ""


def web_link(text: str | None) -> str:
    return text if text and text.startswith(("https://", "http://")) else ""

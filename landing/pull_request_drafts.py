"""Drafts a pull request's title and description, from the diff and the agent's summary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F
from django.utils.text import Truncator

from chains.models import Chain, Step
from orchestrator.core import git
from orchestrator.core.text import first_line
from tasks.models import Role, Task
from worktrees.changes import Changes

MOST_TITLE, MOST_BODY = 250, 60_000  # the forges refuse a little more
_FILES_NAMED = 15
_TEMPLATE_FOLDERS = (".github/", ".gitea/", ".forgejo/", "docs/", ".")
_TEMPLATE = re.compile(r"(?:^|/)pull_request_template(?:\.md|\.txt)?$", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_SUMMARY_HEADING = re.compile(
    r"^#+ .*\b(summary|descri\w+|what|why|changes?|overview|purpose)\b.*\n"
    r"(?:\s*<!--[\s\S]*?-->\n?)?",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Draft:
    title: str
    body: str


def draft(
    tasks: Sequence[Task], chain: Chain | None, work: Changes, base_commit: str, message: str = ""
) -> Draft:
    """`message` is the commit message that the person gave, if any. No prompt is ever published."""
    subject, _, details = message.partition("\n")
    summaries = [details.strip()] if details.strip() else [_summary(each, chain) for each in tasks]
    text = "\n\n".join(filter(None, [*summaries, _files(work)]))
    title = first_line(subject or (chain or tasks[-1]).title, MOST_TITLE)
    return Draft(title, closing(tasks, _in_template(text, _template(tasks[-1], base_commit))))


def closing(tasks: Sequence[Task], body: str) -> str:
    """`body`, made to close each task's issue."""
    lines = [f"Closes #{task.issue_number}" for task in tasks if task.issue_url]
    missing = [line for line in lines if not re.search(rf"{line}\b", body)]
    return "\n\n".join(filter(None, [Truncator(body.strip()).chars(MOST_BODY), *missing]))


def _summary(task: Task, chain: Chain | None) -> str:
    if chain:
        return f"**{task.title}**\n\n{Step.objects.get(task=task).summary}".strip()
    # A later turn's reply is about a correction, so take the last of the first turn that worked.
    turns = task.turns.exclude(after=None).exclude(before__tree=F("after__tree"))
    replies = task.messages.filter(role=Role.ASSISTANT, sub_agent="").values_list("text", flat=True)
    return replies.filter(turn=turns.first()).last() or replies.last() or ""


def _files(work: Changes) -> str:
    largest = sorted(work.files, key=lambda file: -file.additions - file.deletions)[:_FILES_NAMED]
    lines = [
        f"- `{file.path}`: {file.status}, +{file.additions} −{file.deletions}" for file in largest
    ]
    more = len(work.files) - len(largest)
    return "\n".join([*lines, *[f"- and {more} more"] * bool(more)])


def _template(task: Task, base_commit: str) -> str:
    """From the base, so that the agent's own changes to it are not used."""
    folder = task.project.folder
    listed = git.run(folder, "ls-tree", "-z", "--name-only", base_commit, "--", *_TEMPLATE_FOLDERS)
    for path in filter(_TEMPLATE.search, listed.fields):
        found = git.run(folder, "cat-file", "blob", f"{base_commit}:{path}", accept=git.ANY_STATUS)
        if not found.status:  # a folder of templates has no default
            return _FRONT_MATTER.sub(
                "", found.data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
            )
    return ""


def _in_template(text: str, template: str) -> str:
    heading = _SUMMARY_HEADING.search(template + "\n")
    at = heading.end() if heading else 0
    return "\n\n".join(filter(None, (template[:at].strip(), text, template[at:].strip())))

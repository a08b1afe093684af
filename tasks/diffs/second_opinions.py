"""Has another agent read a pinned diff and comment on it. It decides nothing and sends nothing.

Delivery: a waiting row is the request. One that a crash cuts short is marked failed, and not run
again unasked, since each run costs tokens.
"""

import logging
import re
from collections.abc import Iterator

from django.template.defaultfilters import pluralize

from agents import connections, one_shots, registry
from orchestrator.core import db, git, jobs, repository, tree_copy
from orchestrator.core.errors import Refusal
from orchestrator.core.shortcuts import only_if_any
from orchestrator.core.text import clip, quoted, storable
from tasks.diffs import marks
from tasks.events import publish_worktree
from tasks.models import LineComment, SecondOpinion, Task, WriteupState
from tasks.worktrees import changes

MOST_FINDINGS = 30
_PATCH_LENGTH = 150_000
_NOTHING = "NO FINDINGS"
_BRIEF = (
    "Review the change below, which another agent made for the task below. The current folder is "
    "a copy of the files after the change; read what you need. Report only faults that matter: "
    "bugs, lost data, security holes, and parts of the task left undone. Reply with one line for "
    "each, as `path:line: what is wrong`, where the path is a changed file and the line is its "
    f"number after the change. If you find none, reply {_NOTHING}."
)
_FINDING = re.compile(r"^(?:[-*] |\d+\. )?[ `*]*(.+?):(\d{1,9})(?:-\d+)?[`*]*:?[`*]* +(.+)", re.M)

logger = logging.getLogger(__name__)


def request(task: Task, *, base: str, tree: str, scope: str = "") -> None:
    connections.ensure_checked()
    others = (
        each.driver
        for each in connections.agents()
        if each.status.connected and each.driver.capabilities.one_shots
    )
    if not (driver := next((each for each in others if each.id != task.agent), None)):
        message = "A second opinion needs another agent. Connect one in Settings → Agents."
        raise Refusal("no_other_agent", message)
    with db.write(durable=True):
        if not task.second_opinions.live().exists():
            who = {"agent": driver.id, "agent_label": driver.label}
            task.second_opinions.create(base=base, tree=tree, scope=scope, **who)
            publish_worktree(task.pk)


@only_if_any(SecondOpinion.objects.filter(state=WriteupState.WAITING))
def start_due() -> None:
    for opinion in SecondOpinion.objects.filter(state=WriteupState.WAITING):
        _store(opinion, WriteupState.RUNNING)
        jobs.in_own_thread(_form, opinion.pk)


def recover() -> None:
    for opinion in SecondOpinion.objects.filter(state=WriteupState.RUNNING):
        _store(opinion, WriteupState.FAILED, "A restart interrupted it.")


def _form(opinion_id: int) -> None:
    opinion = SecondOpinion.objects.get(pk=opinion_id)
    try:
        reply = storable(_ask(opinion))
        comments = list(_comments(opinion, reply))
    except Exception as error:
        if not isinstance(error, Refusal):
            logger.exception("%s hit a fault", opinion)
        _store(opinion, WriteupState.FAILED, storable(str(error)))
        return
    with db.write(durable=True):
        room = min(MOST_FINDINGS, marks.MOST_COMMENTS - opinion.task.comments.count())
        count = len(LineComment.objects.bulk_create(comments[:room]))
        outcome = f"It left {count} comment{pluralize(count)}. Choose those to send."
        if count < len(comments):
            outcome += f" There was no room for {len(comments) - count} more."
        if rest := "\n".join(filter(str.strip, _FINDING.sub("", reply).splitlines())):
            outcome += f" It also said: {clip(rest, 2000)}"
        if not comments:
            outcome = "It found nothing." if _NOTHING in reply else f"It said: {clip(reply, 2000)}"
        _store(opinion, WriteupState.DONE, outcome)


def _ask(opinion: SecondOpinion) -> str:
    task = opinion.task
    options = ("-p", "--find-renames", opinion.base, opinion.tree)
    patch = git.run(task.project.folder, "diff-tree", *options).data.decode(errors="replace")
    asked = quoted("task", f"{task.title}\n\n{task.description}")
    prompt = "\n\n".join([_BRIEF, asked, quoted("change", storable(clip(patch, _PATCH_LENGTH)))])
    with tree_copy.of(task.project.folder, opinion.tree) as copy:
        job = one_shots.Job("second opinion", prompt, copy, most_tool_calls=60, seconds=900)
        return one_shots.run(registry.get(opinion.agent), job)


def _comments(opinion: SecondOpinion, reply: str) -> Iterator[LineComment]:
    folder = opinion.task.project.folder
    blobs = {
        file.path: file.new.blob for file in changes.between(folder, opinion.base, opinion.tree)
    }
    about = {"task": opinion.task, "scope": opinion.scope, "by_model": opinion.agent_label}
    for path, number, text in _FINDING.findall(reply):
        content = repository.read_blob(folder, blobs[path]) if blobs.get(path) else b""
        lines, line = content.decode(errors="replace").split("\n"), int(number)
        comment = LineComment(path=path, text=text[:10_000], is_chosen=False, **about)
        # One that names no line of the change is kept, as a comment on that whole file.
        if content and 0 < line <= len(lines):
            comment.line, comment.code = line, storable(lines[line - 1].rstrip()[:1000])
        yield comment


def _store(opinion: SecondOpinion, state: WriteupState, outcome: str = "") -> None:
    with db.write():
        SecondOpinion.objects.filter(pk=opinion.pk).update(state=state, outcome=outcome)
        publish_worktree(opinion.task_id)

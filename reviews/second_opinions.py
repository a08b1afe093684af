"""Has another agent read a pinned diff and comment on it. It decides nothing and sends nothing."""

import re
from collections.abc import Iterator

from django.template.defaultfilters import pluralize

from agents import connections, one_shots, registry
from orchestrator.core import db, git, repository, tree_copy
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import JobState, Run, StatefulJob
from orchestrator.core.text import clip, quoted, storable
from reviews import comments
from reviews.models import LineComment, SecondOpinion
from tasks.events import publish_worktree
from tasks.models import Task
from worktrees import changes
from worktrees.diffs import byte_lines

MOST_FINDINGS = 30
_PATCH_LENGTH = 150_000
_MOST_READ_BYTES = 4 * 2**20  # of the patch, and of a file that a finding names
_NOTHING = "NO FINDINGS"
_BRIEF = (
    "Review the change below, which another agent made for the task below. The current folder is "
    "a copy of the files after the change; read what you need. Report only faults that matter: "
    "bugs, lost data, security holes, and parts of the task left undone. Reply with one line for "
    "each, as `path:line: what is wrong`, where the path is a changed file and the line is its "
    f"number after the change. If you find none, reply {_NOTHING}."
)
# The quantifiers are possessive, because backtracking would take quadratic time on a long line.
_FINDING = re.compile(
    r"^(?:[-*] |\d++\. )?[ `*]*+(.+?):(\d{1,9})(?:-\d++)?[`*]*+:?[`*]*+ +(.+)", re.M
)


def request(task: Task, *, base: str, tree: str, scope: str = "") -> None:
    others = connections.for_one_shots()
    if not (driver := next((each for each in others if each.id != task.agent), None)):
        message = "A second opinion needs another agent. Connect one in Settings → Agents."
        raise Refusal("no_other_agent", message)
    if not repository.tree_of(task.project.folder, tree):
        # Store the large files in git. Reading the diff only hashed them.
        changes.current(task.checkout)
    with db.write(durable=True):
        if not task.second_opinions.live().exists():
            who = {"agent": driver.id, "agent_label": driver.label}
            task.second_opinions.create(base=base, tree=tree, scope=scope, **who)
            publish_worktree(task.pk)


class AskSecondOpinion(StatefulJob[SecondOpinion]):
    """Delivery: at most once, since each run costs tokens. An interrupted run fails."""

    model = SecondOpinion

    def work(self, opinion: SecondOpinion, run: Run) -> None:
        reply = storable(_ask(opinion))
        findings = _FINDING.findall(reply)
        found = list(_comments(opinion, findings[:MOST_FINDINGS]))
        with db.write(durable=True):
            room = min(
                MOST_FINDINGS, comments.MOST_COMMENTS - opinion.task.comments.unsent().count()
            )
            count = len(LineComment.objects.bulk_create(found[:room]))
            outcome = f"It left {count} comment{pluralize(count)}. Choose those to send."
            if count < len(findings):
                outcome += f" There was no room for {len(findings) - count} more."
            if rest := "\n".join(filter(str.strip, _FINDING.sub("", reply).splitlines())):
                outcome += f" It also said: {clip(rest, 2000)}"
            if not found:
                said = f"It said: {clip(reply, 2000)}"
                outcome = "It found nothing." if _NOTHING in reply else said
            self.update(opinion.pk, state=JobState.DONE, outcome=outcome)

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        self.update(row_id, state=JobState.FAILED, outcome=refusal.message)

    def announce(self, row: SecondOpinion) -> None:
        publish_worktree(row.task_id)


def _ask(opinion: SecondOpinion) -> str:
    task = opinion.task
    found = git.run(
        task.project.folder,
        *("diff-tree", "-p", "--find-renames", opinion.base, opinion.tree),
        config={"core.bigFileThreshold": str(_MOST_READ_BYTES)},  # a larger file is only named
        most_bytes=_MOST_READ_BYTES,
    )
    patch = (
        found.data.decode(errors="replace") + "\n[… the rest is left out …]" * found.is_truncated
    )
    asked = quoted("task", f"{task.title}\n\n{task.description}")
    prompt = "\n\n".join([_BRIEF, asked, quoted("change", storable(clip(patch, _PATCH_LENGTH)))])
    with tree_copy.temporary_copy(task.project.folder, opinion.tree) as copy:
        job = one_shots.Prompt(
            "second opinion", prompt, copy, most_tool_calls=60, seconds=900, task_number=task.pk
        )
        return one_shots.run(registry.get(opinion.agent), job)


def _comments(
    opinion: SecondOpinion, findings: list[tuple[str, str, str]]
) -> Iterator[LineComment]:
    folder = opinion.task.project.folder
    blobs = {
        file.path: file.new.blob for file in changes.between(folder, opinion.base, opinion.tree)
    }
    about = {"task": opinion.task, "scope": opinion.scope, "by_model": opinion.agent_label}
    for path, number, text in findings:
        comment = LineComment(path=path[:4096], text=text[:10_000], is_chosen=False, **about)
        # A finding that names no line of a changed file becomes a comment on the whole file.
        if blobs.get(path) and (line := int(number)):
            data = git.run(
                folder, "cat-file", "blob", blobs[path], most_bytes=_MOST_READ_BYTES
            ).data
            for code in byte_lines.take(data, byte_lines.offset_after(data, line - 1), 1):
                comment.line = line
                comment.code = storable(code.decode(errors="replace").rstrip()[:1000])
        yield comment

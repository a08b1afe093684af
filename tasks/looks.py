"""Remembers the diff that the person last looked at, to show what a follow-up has changed."""

from contextlib import suppress
from dataclasses import replace

from orchestrator.core import db, git
from tasks.models import Task, TaskFacts
from worktrees import changes
from worktrees.changes import Changes


def note_look(task: Task, base: str, tree: str) -> None:
    with db.write():
        TaskFacts.objects.filter(pk=task.pk).update(last_look={"base": base, "tree": tree})


def since_last_look(task: Task, work: Changes) -> Changes | None:
    """None if that is nothing, or if a sync or a large file makes it other than what is new."""
    look = task.facts.look_before_turn if hasattr(task, "facts") else None
    if look and look["base"] == work.base and look["tree"] != work.tree and not work.stored_tree:
        with suppress(git.GitError):  # git no longer has that tree
            files = changes.between(task.project.folder, look["tree"], work.tree)
            return replace(work, base=look["tree"], files=files)
    return None

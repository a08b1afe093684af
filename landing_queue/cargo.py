"""What an entry would land, held still and found fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from chains import access as chain_access
from chains import landing as chain_landing
from chains import stack
from chains.models import Chain
from landing_queue.models import Entry
from orchestrator.core import repository
from orchestrator.core.errors import Refusal
from reviews import carrying
from tasks.landing import checks, committing, merge
from tasks.models import Task
from tasks.worktrees import access, bases
from tasks.worktrees.bases import Base


@dataclass(frozen=True)
class Cargo:
    head: str
    tree: str
    to_carry: list[carrying.Case]


@contextmanager
def locked(task: Task, chain: Chain | None) -> Iterator[None]:
    with chain_access.every_step(chain) if chain else access.between_turns(task):
        task.refresh_from_db()
        yield


def load(task: Task, chain: Chain | None, tree: str, start: str = "", message: str = "") -> Cargo:
    """Call it under `locked`. It commits what is pending."""
    merge.require_local_landing(task)
    if not task.branch:
        raise checks.nothing_to_land()
    checks.ensure_worktree(task)
    tasks = _steps_through(chain, task) if chain else [task]
    work = checks.work_to_land(task, bases.of(task), tree, start)
    to_carry = [case for each in tasks for case in carrying.cases(each)]
    head = committing.commit_exactly(task, work.tree, message)
    return Cargo(head, work.tree, to_carry)


def count_commits(base: Base, head: str) -> int:
    """Those that would land with `head`. They get more only if the base loses some."""
    tips = replace(base, stacked_on=None).tips
    return repository.count_commits(base.folder, head, "--not", *tips)


def require_no_more(entry: Entry, base: Base) -> None:
    """Than was shown: a commit that the person has taken off the base must not come back."""
    shown = entry.commit_count
    if shown is not None and count_commits(base, entry.head) > shown:
        message = f"{entry.base_branch} has lost commits that this would bring back."
        raise Refusal("tree_changed", f"{message} Read its diff again.")


def _steps_through(chain: Chain, task: Task) -> list[Task]:
    steps = chain_landing.still_to_land(chain_landing.through(chain.stack(), task.pk))
    if not steps:
        message = f"{task.base_branch} already has these steps, so they now count as landed."
        raise Refusal("nothing_to_merge", message)
    task.refresh_from_db()  # it inherits the landing of those below it
    stack.require_fixes(steps)
    stack.require_sound(steps)
    return [step.task for step in steps]

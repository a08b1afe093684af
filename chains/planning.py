"""Makes a chain, and changes the steps that have not started."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db.models import Max

from agents import connections
from chains.models import Chain, Step
from orchestrator.core import db
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.lookup import find
from projects import base_branches, inspection
from projects.models import Project
from tasks import actions, dependencies
from tasks.models import Status, Task

MOST_STEPS = 30


def create(
    project: Project, steps: Sequence[dict[str, Any]], *, title: str = "", base_branch: str = ""
) -> Chain:
    """Create a chain, and a task from each of `steps`. The chain starts at once."""
    _require_count(len(steps))
    base_branch = base_branch and _local_base(project, base_branch)
    inspection.base_tip(project, base_branch or project.base_branch)
    settled = [_with_agent_choices(project, values) for values in steps]
    with db.write(durable=True):
        chain = project.chains.create(title=title or steps[0]["title"])
        for values in settled:
            _append(chain, actions.create_task(project, **values), base_branch)
    return chain


def _local_base(project: Project, name: str) -> str:
    with suppress(Refusal):  # `base_tip` then says what is wrong
        return base_branches.local_branch(project.folder, name)
    return name


def _with_agent_choices(project: Project, values: dict[str, Any]) -> dict[str, Any]:
    """Fill in the agent and model. This may query the agent, so call it outside a transaction."""
    chosen = {
        "agent": project.default_agent,
        **{name: value for name, value in values.items() if value},
    }
    return values | connections.settle_choices(project.default_choices, chosen)


def create_from(
    ids: Sequence[int], *, title: str = "", base_branch: str = "", is_held: bool = False
) -> Chain:
    """Create a chain from existing tasks that have not started, in the order given."""
    _require_count(len(ids))
    if base_branch:
        project = find(Task, ids[0]).project
        inspection.base_tip(project, base_branch := _local_base(project, base_branch))
    with db.write(durable=True):
        found = Task.objects.in_bulk(ids)
        if unknown := set(ids) - found.keys():
            raise BadInput("unknown_task", f"There is no task {min(unknown)}.")
        tasks = [found[pk] for pk in dict.fromkeys(ids)]
        first = tasks[0]
        for task in tasks:
            _require_free(task, first.project_id)
        proposer = first.suggested_by if first.is_suggested else None
        chain = first.project.chains.create(
            title=title or (proposer or first).title, is_held=is_held
        )
        for task in tasks:
            # The chain's order replaces any dependencies between its own tasks.
            outside = set(dependencies.blocker_ids(task)) - set(ids)
            plan: dict[str, Any] = {
                "depends_on": sorted(outside),
                "auto_start": False,
                "start_at": None,
            }
            actions.update_task(task, status=Status.NOT_STARTED, **plan)
            _append(chain, task, base_branch or first.checkout.base_branch)
    return chain


def _require_count(count: int) -> None:
    if not 0 < count <= MOST_STEPS:
        raise BadInput("invalid", f"A chain has from 1 to {MOST_STEPS} steps.")


def _require_free(task: Task, project_id: int) -> None:
    if task.project_id != project_id:
        raise Refusal("other_project", "A chain's steps must all be in one project.")
    if task.turns.exists() or task.is_closed:
        raise Refusal("already_started", f"“{task}” has already started or ended.")
    if task.first_attempt_id:
        raise Refusal("has_attempts", f"“{task}” is one of several attempts. Keep one first.")
    if Step.objects.filter(task=task).exists():
        raise Refusal("already_a_step", f"“{task}” is a step of another chain.")


def _append(chain: Chain, task: Task, base_branch: str) -> None:
    base = base_branch or chain.project.base_branch
    task.checkout.update(base_branch=base, has_own_base=base != chain.project.base_branch)
    last = chain.steps.aggregate(last=Max("position", default=0))["last"]
    chain.steps.create(task=task, position=last + 1)
    chain.announce()


def add_step(chain: Chain, **values: Any) -> None:
    values = _with_agent_choices(chain.project, values)
    with db.write(durable=True):
        steps = list(chain.steps.live().select_related("task"))
        _require_count(len(steps) + 1)
        base = steps[-1].task.checkout.base_branch if steps else ""
        _append(chain, actions.create_task(chain.project, **values), base)


def shift(chain: Chain, task_id: int, *, earlier: bool) -> None:
    """Swap the step with the one before or after it. Neither may have started."""
    with db.write(durable=True):
        step, steps = find(chain.steps.all(), task_id), list(chain.steps.live())
        index = steps.index(step) if step in steps else -2
        pair = steps[index - earlier : index - earlier + 2] if index >= earlier else []
        if len(pair) != 2 or any(each.has_started for each in pair):
            raise Refusal("already_started", "Only steps that have not started can change places.")
        first, second = (each.position for each in pair)
        pair[0].update(position=second)
        pair[1].update(position=first)

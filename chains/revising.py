"""The person's corrections to a chain: sending a step back, discarding steps, and syncing."""

from django.db.models import Q

from chains import access, stack
from chains.models import Chain, Step
from orchestrator.core import db
from orchestrator.core.errors import NotFound, Refusal
from orchestrator.core.text import quoted
from reviews import comments
from reviews.models import LineComment
from tasks import guards, trash, worktree_actions
from tasks.guards import Attempt, Operation
from tasks.models import Task
from tasks.turns.actions import send_message
from worktrees.diffs import edits


def comment_place(chain: Chain) -> tuple[Task | None, str]:
    """The task and scope that hold the comments on a chain's own page."""
    first = chain.steps.filter(task__trashed_at=None).first()
    return first.task if first else None, f"{comments.CHAIN_SCOPE}{chain.pk}"


def keep_comments(attempt: Attempt) -> None:
    """When a step is deleted or restored, move the chain's comments to the new first step."""
    if attempt.operation not in (Operation.DELETE, Operation.RESTORE):
        return
    if step := Step.objects.filter(task=attempt.task).first():
        others, own = Q(task__trashed_at=None) & ~Q(pk=step.pk), Q(pk=step.pk)
        staying = others | own if attempt.operation is Operation.RESTORE else others
        if first := step.chain.steps.filter(staying).first():
            LineComment.objects.filter(scope=comment_place(step.chain)[1]).update(task=first.pk)


def _find(steps: list[Step], task_id: int) -> Step:
    if step := next((each for each in steps if each.pk == task_id), None):
        return step
    raise NotFound("not_found", f"Task {task_id} is not a step that has yet to land.")


def send_back(chain: Chain, task_id: int, feedback: str, *, in_place: bool = True) -> None:
    """Send feedback on a step to an agent.

    With `in_place`, that step's agent makes the fix and the later steps are restacked onto it.
    Otherwise the last started step makes it.
    """
    with access.lock_steps(chain) as steps:
        about = _find(steps, task_id)
        if not about.task.checkout.branch:
            raise Refusal("step_not_started", f"Step {about.position} has not started. Edit it.")
        fixer = about if in_place else [step for step in steps if step.task.checkout.branch][-1]
        later = [step for step in steps if step.position > fixer.position]
        stack.require_no_pull_request(later, "That cannot be restacked, so send this as a fix-up.")
        start, (holder, scope) = stack.tip_of(fixer), comment_place(chain)
        made = list(comments.to_send(holder, scope)) if holder else []
        on_others = _on_other_steps(made, about, steps) if made else []
        with db.write(durable=True):
            taken = comments.take_comments(holder, scope, but=on_others) if holder else ""
            parts = [f"The person has sent {about} of this chain back."]
            if fixer != about:
                parts.append(
                    quoted("that_step", f"{about.task.title}\n{about.summary}", "fix it here")
                )
            parts += [feedback, taken, "When it is fixed, call complete_step again."]
            fixer.fix_ups.create(about=about, feedback=feedback, start=start)
            send_message(fixer.task, "\n\n".join(filter(None, parts)))
            chain.announce()


def _on_other_steps(made: list[LineComment], about: Step, steps: list[Step]) -> list[int]:
    """The ids of the comments on lines, or else on files, that only other steps have changed."""
    changed = {step: _changed_lines(step) for step in steps if step.task.checkout.branch}
    found = []
    for comment in made:
        line = ("-" if comment.on_removed_line else "+", comment.code.partition("\n")[0].strip())
        in_file = [step for step, files in changed.items() if comment.path in files]
        authors = [step for step in in_file if line in changed[step][comment.path]] or in_file
        if authors and about not in authors:
            found.append(comment.pk)
    return found


def _changed_lines(step: Step) -> dict[str, set[tuple[str, str]]]:
    """For each file that the step changes, the sign and the text of each changed line."""
    work = stack.combined([step])
    hunks = edits.read(step.task.project.folder, work.base, work.readable_tree)
    texts = {file.path: hunks.get(edits.blobs_of(file), b"") for file in work.files}
    return {
        path: {(line[:1], line[1:].strip()) for line in text.decode(errors="replace").split("\n")}
        for path, text in texts.items()
    }


def from_step(chain: Chain, task_id: int) -> list[Task]:
    steps = chain.stack()
    return [step.task for step in steps[steps.index(_find(steps, task_id)) :]]


def discard(chain: Chain, task_id: int, waived_by: str = "") -> None:
    """Move the given step and all later ones to the trash, the last first."""
    tasks = from_step(chain, task_id)
    for task in tasks:
        guards.check(task, Operation.DELETE, waived_by)
    for task in reversed(tasks):
        trash.delete_task(task, waived_by=waived_by)


def prepare_resolution(chain: Chain, through: int | None, message: str = "") -> Task:
    """Sync the step `through`, or else the last step, so that conflicts can be resolved there."""
    with access.lock_steps(chain) as steps:
        task = stack.through(steps, through)[-1].task
        worktree_actions.sync_task(task, message)
    return task

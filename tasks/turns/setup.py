"""Readies a task's worktree for a turn: checks it out, copies files, runs the setup command."""

from dataclasses import asdict
from functools import partial

from agents.tool_use import PEEK_LENGTH, ToolKind
from orchestrator.core import db, shell_command
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner
from orchestrator.core.sandbox import denials
from orchestrator.core.text import first_line
from tasks import dependencies, transcript
from tasks.events import publish_message
from tasks.models import Message, Role, Task, ToolCall, ToolState, Turn
from tasks.places import Place
from worktrees import (
    bases,
    branch_names,
    checkouts,
    confinement,
    preparation,
    prepared_files,
    repair,
)
from worktrees.models import Checkout, CheckoutState

SETUP_SECONDS = 30 * 60


def prepare_worktree(turn: Turn, owner: Owner) -> dict[str, str]:
    """Returns the variables that the agent's environment needs there."""
    task, checkout = turn.task, turn.task.checkout
    confinement.require_sandbox(task.project)
    bases.follow_project(checkout)
    if not checkout.branch:
        branch_names.assign(checkout, branch_names.stem_for(task.pk, task.title))
    if task.first_attempt_id and not checkout.start_commit:
        _share_a_start(task)
    repair.ensure(checkout)
    Place.of(task).port()
    environment = preparation.install_git_hooks(checkout)
    if checkout.state == CheckoutState.NEEDS_SETUP:
        dependencies.note_missing_work(task)
        preparation.copy_included_files(checkout)
        if task.project.setup_command:
            prepared_files.begin(checkout)
            _run_setup_command(turn, owner)
            prepared_files.finish(checkout)
            environment = preparation.install_git_hooks(checkout)
        checkout.update(state=CheckoutState.READY)
    return environment


def _share_a_start(task: Task) -> None:
    """All attempts are cut from one commit: whichever the first to get here finds."""
    commit = checkouts.freshest_base(task.checkout)
    with db.write():
        together = Checkout.objects.filter(task__first_attempt=task.first_attempt_id)
        together.filter(start_commit="").update(start_commit=commit)
    task.checkout.refresh_from_db(fields=["start_commit"])


def _run_setup_command(turn: Turn, owner: Owner) -> None:
    """Run the setup command, and stream its output to the transcript."""
    task = turn.task
    command = task.project.setup_command
    with db.write():
        message = transcript.add(task, Role.SETUP, "", turn=turn)
        peek = first_line(command, PEEK_LENGTH)
        ToolCall.objects.create(
            message=message, kind=ToolKind.COMMAND, title="Setup", peek=peek, detail=command
        )
    env, show = Place.of(task).environment(), partial(_show, message)
    with confinement.policy_for_setup(task.checkout, is_outside=turn.is_outside_sandbox) as policy:
        status = shell_command.run(
            command, task.checkout.folder, env, owner, policy, seconds=SETUP_SECONDS, show=show
        )
    show(message.text, ToolState.OK if status == 0 else ToolState.FAILED)
    if status != 0:
        too_slow = f"did not finish in {SETUP_SECONDS // 60} minutes"
        ending = f"exited with status {status}" if status else too_slow
        news = f"The setup command {ending}, so the agent has not started."
        if denial := denials.find_in(message.text, policy):
            news += f" {denial.sentence}"
            with db.write():
                Turn.objects.filter(pk=turn.pk).update(denial=asdict(denial))
        raise Refusal("setup_failed", news)


def _show(message: Message, text: str, state: ToolState = ToolState.RUNNING) -> None:
    message.text = text
    with db.write():
        message.save(update_fields=["text"])
        ToolCall.objects.filter(pk=message.pk).update(state=state)
        publish_message(message.task_id, message.pk)

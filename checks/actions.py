from checks.models import LIVE_STATES, CheckRun, ChecksChanged, RunState
from orchestrator.core import commits, db, events, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import fenced
from projects import sandbox_settings
from projects.models import Project
from tasks.models import Task
from tasks.turns.actions import send_message
from worktrees import changes, readiness

_OUTPUT_FOR_AN_AGENT = 12_000
_NO_VERDICT = (RunState.STOPPED, RunState.BROKEN)


def result_for(project: Project, tree: str) -> CheckRun | None:
    return project.check_runs.filter(tree=tree, command=project.check_command).last()


def request(task: Task, commit: str, *, again: bool = False) -> CheckRun:
    """Check `commit`. Reuses a live run of its tree, or a passed one unless `again`."""
    project = task.project
    if not project.check_command:
        raise Refusal("no_check_command", "This project has no check command. See its settings.")
    tree = repository.tree_of(project.folder, commit) or ""
    with db.write(durable=True):
        known = result_for(project, tree)
        if known and (known.is_live or (known.has_passed and not again)):
            return known
        events.publish(ChecksChanged(project.pk))
        about = {"task": task, "commit": commit, "tree": tree, "command": project.check_command}
        return project.check_runs.create(**about)


def of_base(
    failed: CheckRun | None, task: Task, commit: str, own_run_id: int | None
) -> CheckRun | None:
    """The check of a base alone, if that could be why the check of work on it has `failed`.

    Every task on that base shares one run, even one that failed. A run that gave no verdict is
    repeated, unless it is the one that this task asked for.
    """
    if not (failed and failed.blames_the_code and task.project.check_after_turn):
        return None
    known = result_for(task.project, repository.tree_of(task.project.folder, commit) or "")
    is_usable = known and (known.state not in _NO_VERDICT or known.pk == own_run_id)
    return known if known and is_usable else request(task, commit)


def check_work(task: Task) -> CheckRun:
    """Request a check of the task's files as they are now, committed or not."""
    if (work := changes.current(task.checkout)) is None:
        raise readiness.nothing_to_land()
    commit = commits.internal(task.project.folder, work.tree, [work.head], "To be checked")
    return request(task, commit, again=True)


def retry_denied(run: CheckRun, *, allow_path: bool) -> None:
    """Run a check again: with the path allowed that the sandbox refused, or else outside it.

    The same row runs again, so that a landing or a step that waits on it sees the new result.
    """
    with db.write(durable=True):
        run.refresh_from_db()
        if not run.denial or run != result_for(run.project, run.tree):
            raise Refusal("not_denied", "This check has run again, or its command has changed.")
        if allow_path:
            sandbox_settings.allow_path(run.project, run.denial)
        fresh = {"state": RunState.WAITING, "ending": "", "log": "", "denial": None}
        CheckRun.objects.filter(pk=run.pk).update(is_outside_sandbox=not allow_path, **fresh)
        events.publish(ChecksChanged(run.project_id))


def stop(run: CheckRun) -> None:
    with db.write(durable=True):
        run.refresh_from_db()
        if run.state == RunState.WAITING:
            update(run, state=RunState.STOPPED, ending="The check was stopped.")
        elif run.is_live:
            update(run, is_stopping=True)


def update(run: CheckRun, **values: object) -> None:
    with db.write():
        CheckRun.objects.filter(pk=run.pk, state__in=LIVE_STATES).update(**values)
        events.publish(ChecksChanged(run.project_id))
    vars(run).update(values)


def send_back(run: CheckRun, task: Task, tries_used: int, instruction: str) -> bool:
    """Give the agent a failed check to fix, unless the project's second tries are used up."""
    if is_sent := run.blames_the_code and tries_used < task.project.check_retries:
        send_message(task, f"{report(run)}\n\n{instruction}")
    return is_sent


def report(run: CheckRun) -> str:
    """Describe a failed check for the agent whose work failed it."""
    output = fenced(run.log[-_OUTPUT_FOR_AN_AGENT:])
    return f"{run.ending} The check is:\n\n{fenced(run.command)}\n\nIts output ends:\n\n{output}"

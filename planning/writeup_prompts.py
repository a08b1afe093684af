"""What the utility agent is given for each kind of writeup."""

from collections.abc import Iterator
from contextlib import contextmanager

from agents.one_shots import Prompt
from orchestrator.core import repository, tree_copy
from orchestrator.core.text import clip, first_line, quoted
from projects import inspection
from projects.models import Project
from tasks.models import UNSTARTED_STATUSES, Task

_RECENT_TASKS = 15
_RECAP = (
    "The person is coming back to the project described below. Tell them where they left off: "
    "what landed, what is unfinished, and what waits for them. Write at most five short bullets, "
    "name tasks by their titles, and invent nothing. Reply with the bullets alone; use no tools."
)
_CONTEXT = (
    "The current folder is a copy of a repository. Read what you need of it, then write the notes "
    "that every coding agent working on it will be given: what the project is, how it is laid "
    "out, how to build and test it, and the conventions to keep. Keep what the saved notes say "
    "that still holds, above all the person's own rules. Reply with the notes alone, in Markdown "
    "and under 600 words."
)


@contextmanager
def recap(project: Project) -> Iterator[Prompt]:
    begun = project.tasks.with_activity().exclude(status__in=UNSTARTED_STATUSES)
    tasks = "\n\n".join(map(_about, begun.order_by("-active_at")[:_RECENT_TASKS]))
    yield Prompt("recap", "\n\n".join([_RECAP, quoted("tasks", tasks), _commits(project)]))


def _about(task: Task) -> str:
    last = task.turns.only("task", "last_words").last()
    return (
        f"{task.title} ({task.activity.label.lower()}, {task.active_at:%Y-%m-%d})\n"
        f"Asked: {first_line(task.description, 300)}\nLast said: {last.last_words if last else ''}"
    )


@contextmanager
def context_draft(project: Project) -> Iterator[Prompt]:
    """The agent reads a copy of the base, so it never sees the person's checkout or its `.env`."""
    tip = inspection.base_tip(project, project.base_branch)
    with tree_copy.temporary_copy(project.folder, tip) as copy:
        prompt = [_CONTEXT, quoted("saved_notes", project.context), _commits(project)]
        yield Prompt("context draft", "\n\n".join(prompt), copy, most_tool_calls=80, seconds=900)


def _commits(project: Project) -> str:
    tip = inspection.base_tip(project, project.base_branch)
    log = repository.log(project.folder, "%as %s", "-30", "--no-merges", tip).text
    return quoted("recent_commits", clip(log, 6000))

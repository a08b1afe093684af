"""What a message's field offers while the person types."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.text import slugify

from automations import saved_prompts
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import commands
from tasks.forms import CompletionForm
from worktrees import browsing

MOST_FILES = 20
MOST_MESSAGES = 50


def complete(request: HttpRequest, project_id: int) -> HttpResponse:
    project, asked = find(Project, project_id), cleaned(CompletionForm(request.GET))
    task = find(project.tasks.all(), asked["task"]) if asked["task"] else None
    agent = task.agent if task else asked["agent"] or project.default_agent
    found: list[tuple[str, ...]]
    if asked["of"] == "commands":
        saved = saved_prompts.of(project)
        # A third value is what a choice puts in the field, if not its name.
        found = [
            (slugify(each.title, allow_unicode=True), "Saved prompt", each.description)
            for each in saved
        ]
        found += [(each.name, each.description) for each in commands.offered(project, agent, task)]
    elif asked["of"] == "files":
        folder = commands.workplace(project, agent, task).directory
        # The person's untracked files will not be in a new task's worktree.
        is_theirs = folder == project.folder
        paths = browsing.paths_like(folder, asked["q"], MOST_FILES, tracked_only=is_theirs)
        found = [(path, "") for path in paths]
    else:
        earlier = project.tasks.filter(is_typed=True).values_list("description", flat=True)
        texts = list(earlier.order_by("-pk")[:MOST_MESSAGES])
        if task:
            sent = task.messages.filter(is_typed=True).values_list("text", flat=True)
            texts = list(sent.order_by("-pk")[:MOST_MESSAGES])
        found = [(text, "") for text in dict.fromkeys(texts) if text]
    return JsonResponse({"choices": found})

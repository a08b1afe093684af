"""The tools of `orchestrator mcp`. They are all that an MCP token gives access to."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse

from agents import tools
from agents.contract import ToolResult, ToolSpec
from orchestrator.core import api
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.lookup import find
from orchestrator.core.text import clip
from planning import suggestions
from planning.tools import FIELDS, ID, LIST_FILTERS, LIST_SIZE, fields_in, listed
from projects.models import Project
from tasks.forms import NewTaskForm
from tasks.models import Role, Task

Arguments = Mapping[str, Any]
MESSAGES_READ = 20


def _list_projects(arguments: Arguments) -> str:
    return json.dumps(list(Project.objects.values("id", "name", "path")), ensure_ascii=False)


def _list_tasks(arguments: Arguments) -> str:
    if "projectId" in arguments:
        return listed(find(Project, arguments["projectId"]).tasks.all(), arguments)
    return listed(Task.objects.all(), arguments)


def _file_task(arguments: Arguments) -> str:
    values = api.validate(fields_in(arguments), NewTaskForm)
    task = suggestions.file(find(Project, arguments["projectId"]), None, **values)
    return f"Filed as task {task.pk}. It waits among the project's suggestions."


def _read_task(arguments: Arguments) -> str:
    task = find(Task.objects.with_activity(), arguments["taskId"])
    said = task.messages.filter(role__in=(Role.USER, Role.ASSISTANT, Role.CARD, Role.ERROR))
    latest = list(said.order_by("-pk")[:MESSAGES_READ])[::-1]
    found = {
        **{name: getattr(task, name) for name in ("id", "title", "description", "status")},
        "state": task.state_label,
        "branch": task.checkout.branch or None,
        "messages": [{"role": each.role, "text": clip(each.text, 4000)} for each in latest],
    }
    return json.dumps(found, ensure_ascii=False)


_TOOLS: list[tuple[ToolSpec, Callable[[Arguments], str]]] = [
    (tools.spec("list_projects", "The projects in Orchestrator."), _list_projects),
    (
        tools.spec(
            "list_tasks",
            f"The newest {LIST_SIZE} tasks, of one project or of all.",
            projectId=ID,
            **LIST_FILTERS,
        ),
        _list_tasks,
    ),
    (
        tools.spec(
            "file_task",
            "File a task as a suggestion. Nothing runs until the person starts it.",
            ["projectId", "title"],
            projectId=ID,
            **FIELDS,
        ),
        _file_task,
    ),
    (
        tools.spec(
            "read_task", f"A task, with its last {MESSAGES_READ} messages.", ["taskId"], taskId=ID
        ),
        _read_task,
    ),
]


def list_tools(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"tools": [asdict(spec) for spec, _ in _TOOLS]})


def call_tool(request: HttpRequest) -> HttpResponse:
    body = api.json_body(request)
    try:
        result = ToolResult(_call(body.get("name"), body.get("arguments", {})))
    except Refusal as refusal:
        result = tools.refused(refusal)
    return JsonResponse(asdict(result))


def _call(name: object, arguments: Arguments) -> str:
    for spec, handle in _TOOLS:
        if spec.name == name:
            tools.check_arguments(spec, arguments)
            return handle(arguments)
    raise BadInput("unknown_tool", f"There is no tool called {name}.")

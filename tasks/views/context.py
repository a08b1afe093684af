from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents import spending
from orchestrator.core.lookup import find
from tasks.models import Task, Turn

SHOWN_TURNS = 50


def context_panel(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task.objects.with_activity(), task_id)
    turns = task.turns.exclude(agent="")  # those that reached an agent
    count = turns.count()
    latest = turns.defer("prompt").order_by("-pk")[:SHOWN_TURNS]
    context = {
        "task": task,
        "total": spending.total(task.turns.all()),
        "turns": latest,
        "earlier_turns": max(0, count - SHOWN_TURNS),
    }
    return render(request, "tasks/context.html", context)


def turn_prompt(request: HttpRequest, turn_id: int) -> HttpResponse:
    return render(request, "tasks/context.html#prompt", {"turn": find(Turn, turn_id)})

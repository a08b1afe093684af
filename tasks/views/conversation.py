from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.contract import Mode
from orchestrator.core import gate
from orchestrator.core.forms import TextField, cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done
from tasks import transcript
from tasks.forms import TranscriptForm, VerdictForm
from tasks.models import Card, CardKind, Task, ToolCall
from tasks.turns import answers, workers


def more_messages(request: HttpRequest, task_id: int) -> HttpResponse:
    task, asked = find(Task, task_id), cleaned(TranscriptForm(request.GET))
    after = asked["after"]
    page = transcript.page_after(task, after) if after else transcript.page(task, asked["before"])
    return render(request, "tasks/transcript.html#page", {"task": task, "page": page})


def tool_details(request: HttpRequest, message_id: int) -> HttpResponse:
    return render(request, "tasks/tool_details.html", {"use": find(ToolCall, message_id)})


def declare_worker_dead(request: HttpRequest, task_id: int) -> HttpResponse:
    workers.declare_dead(find(Task, task_id), gate.person(request))
    return done()


def answer_card(request: HttpRequest, message_id: int) -> HttpResponse:
    card = find(Card, message_id)
    if card.kind == CardKind.QUESTION:
        count = len(card.content["questions"])
        answers.answer_questions(card, [_reply(request, number) for number in range(count)])
    else:
        values = cleaned(VerdictForm(request.POST))
        verdict = values["verdict"]
        mode = verdict if verdict in (Mode.AUTO, Mode.ASK) else ""
        answers.decide(card, allowed=verdict != "deny", note=values["note"], mode=mode)
    return done()


def _reply(request: HttpRequest, number: int) -> str:
    """The options that were ticked, then anything that was typed."""
    parts = map(TextField().to_python, request.POST.getlist(f"reply-{number}"))
    return ", ".join(filter(None, parts))

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from agents.contract import Mode
from orchestrator.core import gate
from orchestrator.core.forms import TextField, cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done
from tasks import transcript
from tasks.forms import DenialForm, TranscriptForm, VerdictForm
from tasks.models import Card, CardKind, Task, ToolCall
from tasks.permission_rules import Scope
from tasks.turns import actions as turns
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


def retry_denied_setup(request: HttpRequest, task_id: int) -> HttpResponse:
    gate.person(request)
    turns.retry_denied_setup(find(Task, task_id), **cleaned(DenialForm(request.POST)))
    return done()


def go_on_without_sandbox(request: HttpRequest) -> HttpResponse:
    gate.person(request)
    turns.go_on_without_sandbox()
    return HttpResponseClientRefresh()


def answer_card(request: HttpRequest, message_id: int) -> HttpResponse:
    card = find(Card, message_id)
    if card.kind == CardKind.QUESTION:
        asked = enumerate(card.content["questions"])
        answers.answer_questions(
            card, [_reply(request, at, each["multiple"]) for at, each in asked]
        )
    elif (values := cleaned(VerdictForm(request.POST)))["verdict"] == "path":
        gate.person(request)
        answers.allow_with_path(card)
    elif values["verdict"] in Scope.values:
        answers.allow_always(card, values["verdict"])
    else:
        verdict = values["verdict"]
        mode = verdict if verdict in (Mode.AUTO, Mode.ASK) else ""
        answers.decide(card, allowed=verdict != "deny", note=values["note"], mode=mode)
    return done()


def _reply(request: HttpRequest, number: int, takes_several: bool) -> str:
    """The options that were ticked, then anything typed. If only one counts, it is the first."""
    parts = list(filter(None, map(TextField().to_python, request.POST.getlist(f"reply-{number}"))))
    return ", ".join(parts if takes_several else parts[:1])

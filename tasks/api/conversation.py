from django.http import HttpRequest, HttpResponse, JsonResponse

from agents import spending
from orchestrator.core import api, responses
from orchestrator.core.errors import BadInput, NotFound
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import attachments, commands, permission_rules, serializers, transcript
from tasks.api.shared import task_response
from tasks.forms import AnswerForm, PageForm
from tasks.models import Task
from tasks.turns import answers


def list_messages(request: HttpRequest, task_id: int) -> HttpResponse:
    page = transcript.page(find(Task, task_id), **cleaned(PageForm(request.GET)))
    return JsonResponse(serializers.page_json(page))


def add_attachment(request: HttpRequest, task_id: int) -> HttpResponse:
    task, uploads = find(Task, task_id), request.FILES.getlist("file")
    if len(uploads) != 1:
        raise BadInput("no_file", "Send one file, as the field “file” of a multipart form.")
    return JsonResponse(
        serializers.attachment_json(attachments.attach(task, uploads[0])), status=201
    )


def get_attachment(request: HttpRequest, task_id: int, attachment_id: int) -> HttpResponse:
    found = find(find(Task.with_trash.all(), task_id).attachments.all(), attachment_id)
    if not found.path.exists():
        raise NotFound("not_found", f"{found.name} is no longer in the data folder.")
    return responses.file(found.path.read_bytes(), found.name, found.image_type)


def remove_attachment(request: HttpRequest, task_id: int, attachment_id: int) -> HttpResponse:
    attachments.remove(find(find(Task.with_trash.all(), task_id).attachments.all(), attachment_id))
    return task_response(task_id)


def list_queue(request: HttpRequest, task_id: int) -> HttpResponse:
    return JsonResponse({"queue": list(find(Task, task_id).queue.values("id", "text"))})


def answer(request: HttpRequest, task_id: int) -> HttpResponse:
    task, body = find(Task, task_id), api.read(request, AnswerForm)
    answers.answer_with_text(
        task, body["answers"] or [body["text"]], body["question_id"], body["remember"]
    )
    return task_response(task_id)


def list_turns(request: HttpRequest, task_id: int) -> HttpResponse:
    found = find(Task, task_id).turns.defer("prompt")
    usage = serializers.usage_json(spending.total(found))
    return JsonResponse({"turns": [serializers.turn_json(turn) for turn in found], "usage": usage})


def list_commands(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    found = commands.offered(task.project, task.agent, task)
    return JsonResponse({"commands": [api.as_json(each, "name", "description") for each in found]})


def list_rules(request: HttpRequest, project_id: int) -> HttpResponse:
    found = find(Project, project_id).permission_rules.all()
    rules = [{"id": each.pk, "taskId": each.task_id, "rule": str(each)} for each in found]
    return JsonResponse({"rules": rules})


def remove_rule(request: HttpRequest, project_id: int, rule_id: int) -> HttpResponse:
    permission_rules.remove(find(find(Project, project_id).permission_rules.all(), rule_id))
    return list_rules(request, project_id)

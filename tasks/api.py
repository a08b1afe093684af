from django.http import HttpRequest, HttpResponse, JsonResponse

from agents import spending
from orchestrator.core import api, responses
from orchestrator.core.errors import BadInput, NotFound
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import actions, attachments, serializers, transcript
from tasks.forms import (
    AnswerForm,
    EditTaskForm,
    MergeForm,
    MessageForm,
    NewTaskForm,
    PageForm,
    QueuedForm,
)
from tasks.landing.merge import merge_task
from tasks.models import Attachment, Task
from tasks.turns import actions as turns
from tasks.turns import answers
from tasks.worktrees import changes

PAGE_SIZE = 200


def _task_response(task_id: int, status: int = 200) -> HttpResponse:
    task = find(Task.objects.with_activity(), task_id)
    return JsonResponse(serializers.task_json(task), status=status)


def list_tasks(request: HttpRequest, project_id: int) -> HttpResponse:
    tasks = find(Project, project_id).tasks.with_activity().order_by("-pk")
    if (before := cleaned(PageForm(request.GET))["before"]) is not None:
        tasks = tasks.filter(pk__lt=before)
    newest = list(tasks[: PAGE_SIZE + 1])
    shown = newest[:PAGE_SIZE][::-1]
    return JsonResponse(
        {
            "tasks": [serializers.task_json(task) for task in shown],
            "before": shown[0].pk if len(newest) > PAGE_SIZE else None,
        }
    )


def create_task(request: HttpRequest, project_id: int) -> HttpResponse:
    task = actions.create_task(find(Project, project_id), **api.read(request, NewTaskForm))
    return _task_response(task.pk, 201)


def get_task(request: HttpRequest, task_id: int) -> HttpResponse:
    return _task_response(task_id)


def update_task(request: HttpRequest, task_id: int) -> HttpResponse:
    actions.update_task(find(Task, task_id), **api.read(request, EditTaskForm, partial=True))
    return _task_response(task_id)


def list_messages(request: HttpRequest, task_id: int) -> HttpResponse:
    page = transcript.page(find(Task, task_id), **cleaned(PageForm(request.GET)))
    return JsonResponse(serializers.page_json(page))


def send_message(request: HttpRequest, task_id: int) -> HttpResponse:
    turns.send_message(find(Task, task_id), **api.read(request, MessageForm))
    return _task_response(task_id, 202)


def add_attachment(request: HttpRequest, task_id: int) -> HttpResponse:
    task, uploads = find(Task, task_id), request.FILES.getlist("file")
    if len(uploads) != 1:
        raise BadInput("no_file", "Send one file, as the field “file” of a multipart form.")
    return JsonResponse(
        serializers.attachment_json(attachments.attach(task, uploads[0])), status=201
    )


def get_attachment(request: HttpRequest, task_id: int, attachment_id: int) -> HttpResponse:
    found = find(Attachment.objects.filter(task=task_id), attachment_id)
    if not found.path.exists():
        raise NotFound("not_found", f"{found.name} is no longer in the data folder.")
    return responses.file(found.path.read_bytes(), found.name, found.image_type)


def remove_attachment(request: HttpRequest, task_id: int, attachment_id: int) -> HttpResponse:
    attachments.remove(find(Attachment.objects.filter(task=task_id), attachment_id))
    return _task_response(task_id)


def clear(request: HttpRequest, task_id: int) -> HttpResponse:
    turns.clear(find(Task, task_id))
    return _task_response(task_id, 202)


def list_queue(request: HttpRequest, task_id: int) -> HttpResponse:
    return JsonResponse({"queue": list(find(Task, task_id).queue.values("id", "text"))})


def edit_queued(request: HttpRequest, task_id: int, queued_id: int) -> HttpResponse:
    turns.edit_queued(
        find(find(Task, task_id).queue.all(), queued_id), **api.read(request, QueuedForm)
    )
    return _task_response(task_id)


def send_queued_now(request: HttpRequest, task_id: int, queued_id: int) -> HttpResponse:
    turns.send_queued_now(find(find(Task, task_id).queue.all(), queued_id))
    return _task_response(task_id, 202)


def remove_queued(request: HttpRequest, task_id: int, queued_id: int) -> HttpResponse:
    turns.remove_queued(find(find(Task, task_id).queue.all(), queued_id))
    return _task_response(task_id)


def resume_queue(request: HttpRequest, task_id: int) -> HttpResponse:
    turns.resume_queue(find(Task, task_id))
    return _task_response(task_id, 202)


def answer(request: HttpRequest, task_id: int) -> HttpResponse:
    task, body = find(Task, task_id), api.read(request, AnswerForm)
    answers.answer_in_words(task, body["answers"] or [body["text"]], body["question_id"])
    return _task_response(task_id)


def stop(request: HttpRequest, task_id: int) -> HttpResponse:
    turns.stop_turn(find(Task, task_id))
    return _task_response(task_id)


def retry(request: HttpRequest, task_id: int) -> HttpResponse:
    turns.retry_turn(find(Task, task_id))
    return _task_response(task_id, 202)


def list_turns(request: HttpRequest, task_id: int) -> HttpResponse:
    found = find(Task, task_id).turns.defer("prompt")
    usage = serializers.usage_json(spending.total(found))
    return JsonResponse({"turns": [serializers.turn_json(turn) for turn in found], "usage": usage})


def get_diff(request: HttpRequest, task_id: int) -> HttpResponse:
    return JsonResponse(serializers.changes_json(changes.current(find(Task, task_id))))


def merge(request: HttpRequest, task_id: int) -> HttpResponse:
    merge_task(find(Task, task_id), **api.read(request, MergeForm))
    return _task_response(task_id)

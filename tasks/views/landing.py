from django.http import HttpRequest, HttpResponse

from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done
from tasks.forms import MergeForm, PullRequestMergeForm, RewindForm
from tasks.landing import pull_requests
from tasks.landing.merge import merge_task
from tasks.models import Task
from tasks.worktrees import rewind


def merge(request: HttpRequest, task_id: int) -> HttpResponse:
    merge_task(find(Task, task_id), **cleaned(MergeForm(request.POST)))
    return done()


def publish(request: HttpRequest, task_id: int) -> HttpResponse:
    pull_requests.publish(find(Task, task_id), **cleaned(MergeForm(request.POST)))
    return done()


def merge_pull_request(request: HttpRequest, task_id: int) -> HttpResponse:
    pull_requests.merge(find(Task, task_id), **cleaned(PullRequestMergeForm(request.POST)))
    return done()


def rewind_files(request: HttpRequest, task_id: int) -> HttpResponse:
    rewind.rewind_task(find(Task, task_id), **cleaned(RewindForm(request.POST)))
    return done("The files are put back. Undo is in the conversation.")

"""Landing from the Work Center, and going on from one ready task to the next."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRedirect

from dashboard import work_center
from landing import inbox
from landing.forms import ManyShownForm, ShownMergeForm
from orchestrator.core.errors import Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done
from reviews import comments
from tasks.models import Task


def land(request: HttpRequest, task_id: int) -> HttpResponse:
    return done(inbox.land(find(Task, task_id), **cleaned(ShownMergeForm(request.POST))))


def land_and_go_on(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    messages.info(request, inbox.land(task, **cleaned(ShownMergeForm(request.POST))))
    return HttpResponseClientRedirect(work_center.next_after(task))


def send_comments_and_go_on(request: HttpRequest, task_id: int) -> HttpResponse:
    comments.send_comments(task := find(Task, task_id))
    messages.info(request, f"The comments on “{task}” are sent.")
    return HttpResponseClientRedirect(work_center.next_after(task))


def land_several(request: HttpRequest) -> HttpResponse:
    refusals = []
    for task_id, tree, base in cleaned(ManyShownForm(request.POST))["shown"]:
        task = find(Task, task_id)
        try:
            inbox.land(task, tree=tree, base=base, is_one_of_many=True)
        except Refusal as refusal:
            refusals.append(f"“{task}”: {refusal.message}")
    if refusals:
        raise Refusal("left_out", "\n".join(["These were left out.", *refusals]))
    return done()

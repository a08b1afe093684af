from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRefresh

from dashboard import moving
from dashboard.forms import BulkMoveForm
from orchestrator.core import gate
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from planning import bulk
from projects.models import Project
from tasks.models import Task


def move_tasks(request: HttpRequest) -> HttpResponse:
    values = cleaned(BulkMoveForm(request.POST))
    project, person = find(Project, values["project_id"]), gate.person(request)

    def move(task: Task) -> None:
        moving.move_task(
            task,
            project,
            give_up_checkout=task.pk in values["previewed"],
            waived_by=person if task.pk in values["waived"] else "",
        )

    bulk.for_each(values["ids"], move)
    messages.info(request, f"Moved to {project}.")
    return HttpResponseClientRefresh()

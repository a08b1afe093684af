from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import filesizeformat
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from orchestrator.core import edits, folders
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import guards, reclaiming, trash
from tasks.guards import Operation
from tasks.models import Task
from tasks.waivers import person_who_waives
from worktrees import inventory
from worktrees.actions import save_worktree_preferences
from worktrees.forms import WorktreePreferencesForm
from worktrees.models import STATES_WITH_FILES, Editor, WorktreePreferences


def show_storage(request: HttpRequest) -> HttpResponse:
    preferences = WorktreePreferences.current()
    context = {
        "preferences": preferences,
        "marks": edits.marks(WorktreePreferencesForm, preferences),
        "editors": Editor.choices,
        "tasks": Task.objects.filter(checkout__state__in=STATES_WITH_FILES)
        .select_related("project", "checkout")
        .order_by("active_at"),
        "leftovers": reclaiming.leftovers(),
        "trashed_projects": trash.restorable_projects(),
        "trashed_tasks": Task.with_trash.exclude(trashed_at=None)
        .select_related("project")
        .order_by("-trashed_at"),
        "trash_days": trash.KEEP_FOR.days,
    }
    return render(request, "tasks/storage.html", context)


def save_preferences(request: HttpRequest) -> HttpResponse:
    form = WorktreePreferencesForm(request.POST)
    save_worktree_preferences(**edits.edited(form))
    return edits.saved(form)


def disk_use(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task.with_trash.all(), task_id)
    folder = task.trash_folder if task.trashed_at else task.checkout.folder
    return HttpResponse(filesizeformat(folders.size(folder)))


def confirm(request: HttpRequest, task_id: int, what: str) -> HttpResponse:
    task = find(Task.with_trash.with_activity(), task_id)
    context: dict[str, object] = {"task": task, "trash_days": trash.KEEP_FOR.days}
    if not task.trashed_at:
        step = Operation.RECLAIM if what == "reclaim" else Operation.DELETE
        context |= {
            "held": inventory.take_inventory(task.checkout),
            "objections": guards.objections([task], step),
        }
    return render(request, f"tasks/confirmations.html#{what}", context)


def reclaim(request: HttpRequest, task_id: int) -> HttpResponse:
    reclaiming.reclaim(find(Task, task_id))
    return HttpResponseClientRefresh()


def delete_task(request: HttpRequest, task_id: int) -> HttpResponse:
    trash.delete_task(task := find(Task, task_id), waived_by=person_who_waives(request))
    messages.info(
        request, task.trash_note or f"“{task.title}” is in the trash, under Settings → Storage."
    )
    return HttpResponseClientRedirect(task.project.get_absolute_url())


def restore_task(request: HttpRequest, task_id: int) -> HttpResponse:
    trash.restore_task(task := find(Task.with_trash.all(), task_id))
    return HttpResponseClientRedirect(task.get_absolute_url())


def purge_task(request: HttpRequest, task_id: int) -> HttpResponse:
    trash.purge_task(find(Task.with_trash.all(), task_id))
    return HttpResponseClientRefresh()


def confirm_project(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    context = {
        "project": project,
        "holdings": trash.work_held_in(project),
        "objections": guards.objections(project.tasks.all(), Operation.DELETE),
        "trash_days": trash.KEEP_FOR.days,
    }
    return render(request, "tasks/confirmations.html#project", context)


def delete_project(request: HttpRequest, project_id: int) -> HttpResponse:
    trash.delete_project(project := find(Project, project_id), person_who_waives(request))
    messages.info(request, f"{project.name} is in the trash, under Settings → Storage.")
    return HttpResponseClientRedirect("/")


def restore_project(request: HttpRequest, project_id: int) -> HttpResponse:
    trash.restore_project(project := find(Project.with_trash.all(), project_id))
    return HttpResponseClientRedirect(project.get_absolute_url())

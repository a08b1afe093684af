from django.urls import include, path

from automations import api, views
from orchestrator.core.api import route

_project_api = [
    route("schedules", "api-schedules", GET=api.list_schedules, POST=api.create_schedule),
    route("prompts", "api-prompts", GET=api.list_prompts, POST=api.save_prompt),
    route("prompts/<int:prompt_id>", "api-prompt", POST=api.save_prompt, DELETE=api.delete_prompt),
    route("task-list", "api-task-list", POST=api.create_tasks),
]

_project = [
    route("automations", "automations", GET=views.show_automations),
    route("schedules/new", "new-schedule", GET=views.edit_schedule),
    route("schedules/<int:schedule_id>", "edit-schedule", GET=views.edit_schedule),
    route("prompts/new", "new-prompt", GET=views.edit_prompt),
    route("prompts/<int:prompt_id>", "edit-prompt", GET=views.edit_prompt),
    route("task-list", "task-list", GET=views.show_task_list),
]

urlpatterns = [
    path("api/projects/<int:project_id>/", include(_project_api)),
    route(
        "api/schedules/<int:schedule_id>",
        "api-schedule",
        GET=api.get_schedule,
        PATCH=api.update_schedule,
        POST=api.update_schedule,
        DELETE=api.delete_schedule,
    ),
    route("api/schedules/<int:schedule_id>/run", "run-schedule", POST=api.run_schedule),
    route("api/schedules/<int:schedule_id>/pause", "pause-schedule", POST=api.pause_schedule),
    route("api/schedules/<int:schedule_id>/resume", "resume-schedule", POST=api.resume_schedule),
    route(
        "api/night-shift",
        "api-night-shift",
        GET=api.get_shift,
        POST=api.begin_shift,
        DELETE=api.dismiss_shift,
    ),
    route("api/night-shift/end", "end-night-shift", POST=api.end_shift),
    path("projects/<int:project_id>/", include(_project)),
    route("schedule-times", "schedule-times", GET=views.preview_times),
    route("task-list-preview", "task-list-preview", POST=views.preview_task_list),
    route("night-shift", "night-shift", GET=views.plan_shift),
]

from django.urls import path

from orchestrator.core.api import route
from projects import api, views

urlpatterns = [
    path("projects/new", route(GET=views.new_project, POST=views.add_folder), name="new-project"),
    path("projects/files-to-copy", route(GET=views.files_to_copy), name="files-to-copy"),
    path("projects/folders", route(GET=views.browse), name="folders"),
    path(
        "projects/<int:project_id>/settings",
        route(GET=views.show_settings, POST=views.save_settings),
        name="project-settings",
    ),
    path(
        "projects/<int:project_id>/first-commit",
        route(POST=views.make_first_commit),
        name="first-commit",
    ),
    path("clones", route(POST=views.add_clone), name="clones"),
    path("clones/<int:clone_id>", route(GET=views.show_clone), name="clone"),
    path("api/projects", route(GET=api.list_projects, POST=api.add_project)),
]

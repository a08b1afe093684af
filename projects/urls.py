from orchestrator.core.api import route
from projects import api, forge_views, views

urlpatterns = [
    route("projects/new", "new-project", GET=views.new_project, POST=views.add_folder),
    route("projects/files-to-copy", "files-to-copy", GET=views.files_to_copy),
    route("projects/folders", "folders", GET=views.browse),
    route(
        "projects/<int:project_id>/settings",
        "project-settings",
        GET=views.show_settings,
        POST=views.save_settings,
    ),
    route("projects/<int:project_id>/first-commit", "first-commit", POST=views.make_first_commit),
    route("settings/forges", "forges", GET=forge_views.show_forges),
    route("api/forges", "api-forges", GET=forge_views.list_forges, POST=forge_views.add_forge),
    route("api/forges/<int:forge_id>", "api-forge", DELETE=forge_views.remove_forge),
    route("clones", "clones", POST=views.add_clone),
    route("clones/<int:clone_id>", "clone", GET=views.show_clone),
    route("api/projects", GET=api.list_projects, POST=api.add_project),
]

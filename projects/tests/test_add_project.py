import pytest

from projects.models import Project
from tests.support.repos import Repo


def add(api, path, **options):
    return api.call("POST", "/api/projects", {"path": str(path), "defaultAgent": "demo", **options})


def test_a_path_as_people_type_it_gives_one_project(api, scratch_env):
    repo = Repo.create(scratch_env / "code/my répo", files={"src/a.py": ""})
    (scratch_env / "link").symlink_to(repo.path)
    typed = [
        "~/code/my répo/",
        f'  "{repo.path}"  ',
        "'~/code/my répo'\r\n",
        r"~/code/my\ répo",
        f"\ufeff{repo.path}/src",
        repo.path / ".git",
        repo.path.as_uri(),
        "~/link",
    ]
    assert len({add(api, path)["id"] for path in typed}) == 1
    assert [(each.name, each.folder) for each in Project.objects.all()] == [("my répo", repo.path)]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("{tmp}/mistyped", "There is no folder at"),
        ("{tmp}", "is not in a git repository"),
        ("{tmp}/app/README.md", "is a file"),
        ("{tmp}/bare.git", "bare repository"),
        ("code/app", "Give the full path"),
        ("~nobody-at-all/app", "not a usable path"),
        ("/" + "x" * 300, "too long"),
        ("", "required"),
    ],
)
def test_a_bad_path_is_named_and_nothing_is_created(api, repo, tmp_path, path, words):
    repo.git("clone", "--bare", ".", "../bare.git")
    error = api.refusal("POST", "/api/projects", {"path": path.format(tmp=tmp_path)}, 400)
    assert words in error["message"]
    assert not Project.objects.exists()
    assert not (tmp_path / "mistyped").exists()


def test_a_new_project_is_untrusted_and_adding_it_again_changes_nothing(api, repo):
    first = api.request("POST", "/api/projects", {"path": str(repo.path), "defaultAgent": "demo"})
    again = api.request("POST", "/api/projects", {"path": str(repo.path), "trusted": True})
    assert (first.status_code, again.status_code) == (201, 200)
    assert again.json() == first.json()
    assert first.json()["trusted"] is False


def test_the_base_is_not_the_feature_branch_that_happens_to_be_checked_out(api, tmp_path):
    repo = Repo.create(tmp_path / "old", branch="master")
    repo.git("switch", "-c", "feature")
    assert add(api, repo.path)["baseBranch"] == "master"


def test_the_base_is_the_remotes_default_branch(api, tmp_path):
    Repo.create(tmp_path / "origin", branch="release").git("clone", ".", "../clone")
    Repo(tmp_path / "clone").git("switch", "-c", "main")
    assert add(api, tmp_path / "clone")["baseBranch"] == "release"


@pytest.mark.parametrize("branch", ["nope", "main~0", "--all"])
def test_a_base_branch_must_exist(api, repo, branch):
    body = {"path": str(repo.path), "baseBranch": branch}
    assert api.refusal("POST", "/api/projects", body, 400)["code"] == "no_such_branch"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ([], "must be a JSON object"),
        ({"path": 5}, "path: must be a string"),
        ({"path": "/", "trusted": "no"}, "trusted: must be true or false"),
        ({"path": "/", "base_branch": "x"}, "“base_branch” is not known"),
        ({"path": "/", "defaultAgent": "x"}, "defaultAgent: There is no agent “x”"),
    ],
)
def test_a_bad_body_names_its_fault(api, body, words):
    assert words in api.refusal("POST", "/api/projects", body, 400)["message"]


def test_settings_can_be_changed_one_at_a_time(api, repo):
    project = api.add_project(repo, name="Kept")
    changed = api.call("PATCH", project.path, {"context": "One\r\nTwo", "defaultAgent": "codex"})
    assert (changed["name"], changed["context"], changed["defaultAgent"]) == (
        "Kept",
        "One\nTwo",
        "codex",
    )


def test_a_deleted_project_that_is_added_again_keeps_what_was_written_for_it(api, repo):
    first = add(api, repo.path, name="Mine", context="Use tabs.")
    api.call("DELETE", f"/api/projects/{first['id']}")
    assert add(api, repo.path) == first

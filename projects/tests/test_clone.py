import pytest

from orchestrator.core.jobs.base import JobState
from projects.cloning import CloneRepository
from projects.models import Clone, Project
from tests.support.jobs import run_jobs


@pytest.fixture
def clone(browser_client):
    def clone(url, **options):
        assert (
            browser_client.post(
                "/clones", {"url": url, "default_agent": "demo", **options}
            ).status_code
            == 200
        )
        run_jobs(CloneRepository)
        return Clone.objects.latest("pk")

    return clone


def test_a_clone_becomes_an_untrusted_project(clone, repo, home):
    project = clone(repo.path.as_uri(), default_mode="ask").project
    assert project.folder == home.clones / "app"
    assert (project.folder / "README.md").exists()
    assert (project.base_branch, project.default_mode, project.trusted) == ("main", "ask", False)


def test_a_second_clone_of_one_name_gets_another_folder(clone, repo):
    assert [clone(str(repo.path)).project.name for _ in range(2)] == ["app", "app-2"]


def test_a_failed_clone_says_why_and_keeps_no_password(clone, model):
    failed = clone(model.url.replace("//", "//me:hunter2@") + "/app.git")
    assert failed.state == JobState.FAILED
    assert "git clone failed" in failed.error
    assert "hunter2" not in failed.url + failed.error
    assert not Project.objects.exists()


def test_a_folder_with_files_is_never_cloned_into(browser_client, repo):
    response = browser_client.post(
        "/clones", {"url": str(repo.path), "destination": str(repo.path)}
    )
    assert response.status_code == 400
    assert "already exists" in response.text


@pytest.mark.parametrize("url", ["--upload-pack=x", "ext::sh -c x", "just words"])
def test_only_a_url_reaches_git(browser_client, url):
    assert browser_client.post("/clones", {"url": url}).status_code == 400
    assert not Clone.objects.exists()


def test_a_clone_cut_short_is_failed_at_the_next_start(home):
    Clone.objects.create(url="/a", destination="/b", state=JobState.RUNNING)
    run_jobs(CloneRepository)
    assert Clone.objects.get().state == JobState.FAILED

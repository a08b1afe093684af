import pytest

from landing import keeping_green
from tests.support import gitea as real_gitea


@pytest.fixture(scope="session")
def gitea_server(machine_env):
    with real_gitea.running(machine_env["PATH"]) as server:
        yield server


@pytest.fixture
def gitea(gitea_server, repo, api):
    body = {"kind": "gitea", "url": gitea_server.url, "token": gitea_server.token}
    api.call("POST", "/api/forges", body)
    return real_gitea.GiteaSite(gitea_server, repo)


@pytest.fixture
def github(github, origin):
    github.set(page_size=3)  # as the Gitea has, so that short lists have several pages
    github.origin = origin
    return github


@pytest.fixture(params=["gitea", "github"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def project(project):
    return project.edit(landsBy="pull_request")


@pytest.fixture
def repairs(monkeypatch):
    """The demo agent obeys nothing that is quoted, so this adds its script to each repair."""
    send = keeping_green.send_message
    monkeypatch.setattr(
        keeping_green, "send_message", lambda task, text: send(task, f"{text}\n@write b.txt b")
    )

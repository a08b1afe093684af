"""Fixtures for every test. No test sees the machine's own HOME, git settings or credentials."""

import gc
import os
import shutil
import socket
import time
from contextlib import closing, contextmanager

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.contrib.contenttypes.models import ContentType
from django.db.models.signals import post_migrate
from django.test import Client
from hypothesis import settings as hypothesis_settings

from hosting import cli, jobs
from hosting.database import pairing
from orchestrator.core import auth
from orchestrator.core.jobs.base import QueueName
from orchestrator.core.jobs.queues import Queue
from orchestrator.core.models import Credential
from tests.support import NEW_GIT
from tests.support.api import ClientApi
from tests.support.chains import ChainHandle, writes
from tests.support.databases import POSTGRESQL
from tests.support.github import StandInGitHub
from tests.support.instance import Instance, Template, scratch_environment
from tests.support.landing_queue import Gate
from tests.support.repos import Origin, Repo
from tests.support.reviews import Review, submit
from tests.support.scripted_model import ScriptedModel, client_env

collect_ignore = ["tests/sqlite" if POSTGRESQL else "tests/postgresql"]
collect_ignore += [] if NEW_GIT else ["tests/new_git"]
collect_ignore += [] if os.environ.get("TEST_GITHUB_SCHEMA") else ["tests/forges"]

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis_settings.load_profile("seeded")


_NEEDS = {
    "browser": {"page", "browser"},
    "system": {"template", "new_instance", "elsewhere"},
    "real_cli": {"model"},
}


def pytest_xdist_auto_num_workers():
    return min((os.cpu_count() or 1) + 1, 6)  # one more, since each test also waits


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks each test by the costliest thing that its fixtures start. See docs/contributing.md."""
    seen = set()
    for item in items:
        test = item.nodeid.partition("[")[0]
        if test in seen and not test.startswith("tests/postgresql"):
            item.add_marker("exhaustive")
        seen.add(test)
        if not any(item.get_closest_marker(name) for name in _NEEDS):
            needs = (name for name, used in _NEEDS.items() if used & set(item.fixturenames))
            item.add_marker(next(needs, "core"))


_DEADLINE = float(os.environ.get("TEST_DEADLINE", "inf"))  # set by .ci/run


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    if time.time() > _DEADLINE:
        pytest.skip("NOT RUN: the host is too slow to fit this case into CI's hour.")


def pytest_collection_finish():
    gc.freeze()  # as the product does once it has started
    cli.reduce_garbage_collection()


@pytest.fixture(scope="session")
def machine_env():
    """The real environment, only for starting Chromium and for installing packages."""
    return dict(os.environ)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Each test process has a data folder of its own, so its database keeps the usual name."""


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    # Or emptying it after each test would write these anew, and the one user needs none.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
    if POSTGRESQL:
        with django_db_blocker.unblock():
            pairing.pair()


@pytest.fixture(autouse=True)
def scratch_env(machine_env, tmp_path_factory, tmp_path):
    """It asks for `tmp_path` so that that is removed last, once nothing works in it."""
    home = tmp_path_factory.mktemp("home")
    with scratch_environment(home, machine_env):
        yield home
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture
def model(scratch_env):
    """The scripted model server, with both CLIs pointed at it."""
    with ScriptedModel() as server:
        os.environ.update(client_env(server.url, scratch_env))
        yield server


@pytest.fixture
def closed_port():
    """Refuses connections. It stays bound, or another test's server could be given its number."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path.resolve() / "app")


@pytest.fixture
def origin(repo):
    """A bare remote that `repo` follows, and someone else's clone of it."""
    repo.git("clone", "--bare", ".", "../origin.git")
    repo.git("remote", "add", "origin", str(repo.path.parent / "origin.git"))
    repo.git("fetch", "origin")
    repo.git("branch", "--set-upstream-to=origin/main")
    repo.git("clone", "../origin.git", "../theirs")
    return Origin(Repo(repo.path.parent / "origin.git"), Repo(repo.path.parent / "theirs"))


@pytest.fixture
def github(repo, origin, scratch_env):
    return StandInGitHub.install(scratch_env, origin).stand_behind(repo)


@pytest.fixture
def home(transactional_db, settings, scratch_env):
    """The database and data folder of this test process, both empty."""
    # For the commands that it starts.
    os.environ.update(ORCH_ALLOW_API_KEY_ENV="1", ORCH_DEMO_AGENT="1")
    if POSTGRESQL:
        os.environ["DATABASE_URL"] = f"{POSTGRESQL}/{settings.DATABASES['default']['NAME']}"
    yield settings.HOME
    ContentType.objects.clear_cache()
    for folder in (
        settings.HOME.worktrees,
        settings.HOME.checks,
        settings.HOME.clones,
        settings.HOME.uploads,
        settings.HOME.keys,
        settings.HOME.trash,
        settings.HOME.sandboxes,
        settings.HOME.temporary,
    ):
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def browser_client(home, client):
    client.get("/login", {"token": auth.issue(Credential.Kind.LOGIN_LINK)})
    return client


@pytest.fixture
def review_of(browser_client):
    def post(path, body):
        return browser_client.post(path, body, content_type="application/json")

    return lambda task: Review(task, post)


@pytest.fixture
def api(home):
    token = auth.issue(Credential.Kind.API_TOKEN)
    return ClientApi(Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"}))


@pytest.fixture
def worker(home, scratch_env):
    """The worker's jobs, in this process. Chores do not run unless a test calls them."""
    with closing(Queue(QueueName.MAIN)) as queue:
        queue.huey.flush()  # a chore that an earlier test asked for
    with jobs.running(with_schedule=False) as dispatcher:
        yield dispatcher
    dispatcher.wait_for_runs(20)  # a slow one must not meet the next test's rows


@pytest.fixture
def project(api, repo, worker):
    """`repo` as a project whose tasks run, on the demo agent."""
    return api.add_project(repo)


@pytest.fixture
def new_instance(tmp_path, model):
    """A real `serve`, not yet started, whose data folder does not exist yet."""
    instance = Instance(tmp_path)
    yield instance
    instance.clean_up()


@pytest.fixture(scope="session")
def template(tmp_path_factory, machine_env, worker_id):
    own = tmp_path_factory.getbasetemp()
    with scratch_environment(tmp_path_factory.mktemp("home"), machine_env):
        return Template.in_folder((own if worker_id == "master" else own.parent) / "template")


@pytest.fixture(scope="session")
def start_shared(tmp_path_factory, machine_env, template):
    """For a running instance that outlives one test, since a start takes seconds."""

    @contextmanager
    def start_shared(**env):
        instance, home = (
            Instance(tmp_path_factory.mktemp("shared")),
            tmp_path_factory.mktemp("home"),
        )
        with ScriptedModel() as model:
            with scratch_environment(home, machine_env):
                os.environ.update(client_env(model.url, home))
                instance.env |= env
                instance.skip_first_migration(template)
                instance.start()
            yield instance
            instance.clean_up()

    return start_shared


@pytest.fixture
def instance(new_instance, template):
    """The same, with an empty database in place."""
    new_instance.skip_first_migration(template)
    return new_instance


@pytest.fixture
def elsewhere(tmp_path):
    """A second instance, with no data folder yet, to restore a backup to."""
    (tmp_path / "elsewhere").mkdir()
    instance = Instance(tmp_path / "elsewhere")
    yield instance
    instance.clean_up()


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path)


@pytest.fixture
def chain(project):
    """Three complete steps, which wrote a, b and c."""
    return ChainHandle(project, *map(writes, "abc")).settled()


@pytest.fixture
def pair(project):
    return ChainHandle(project, *map(writes, "ab")).settled()


@pytest.fixture
def review(project, review_of):
    """Required, of code, and pending."""
    return review_of(project.run(f"@write a.txt one\n{submit()}"))


@pytest.fixture
def document(project, review_of):
    return review_of(project.run(f"@write plan.md # Plan\n{submit(path='plan.md')}"))

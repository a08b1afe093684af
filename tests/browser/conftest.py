import asyncio
from contextlib import suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import chromium

PATIENCE_MS = 40_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=PATIENCE_MS)


# Not for the session: while Playwright runs, its event loop would make Django refuse the ORM.
@pytest.fixture(scope="package")
def browser(machine_env):
    with sync_playwright() as playwright:
        path = chromium.find(playwright, machine_env)
        assert path, "There is no Chromium. Run bin/test, which installs it."
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def context(browser):
    """Fails the test if any page throws, or breaks the content security policy."""
    # With no GPU, a spinner keeps a core busy.
    context = browser.new_context(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    faults = []
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", lambda error: faults.append(error.error.stack))
    context.on("console", lambda log: "Security Policy" in log.text and faults.append(log.text))
    yield context
    # Chromium now and then never answers for a closed context, and close() has no time limit.
    with suppress(TimeoutError):
        context._sync(asyncio.wait_for(context._impl_obj.close(reason=None), 20))
    assert faults == []


@pytest.fixture(scope="package")
def shared_instance(start_shared):
    with start_shared() as instance:
        yield instance


@pytest.fixture
def instance(request, template):
    """Starting takes seconds, so tests share one unless they need to change its surroundings."""
    if {"new_instance", "model", "github"} & set(request.fixturenames):
        own = request.getfixturevalue("new_instance")
        own.skip_first_migration(template)
        yield own.start()
    else:
        shared = request.getfixturevalue("shared_instance")
        yield shared
        shared.empty()


@pytest.fixture
def page(context, instance):
    """Logged in to a running instance."""
    context.request.get(instance.login_url, max_redirects=0)
    return context.new_page()


@pytest.fixture
def project(page, instance, repo):
    return instance.add_project(repo)


@pytest.fixture
def show(page, instance):
    def show(task):
        page.goto(f"{instance.url}/tasks/{task.id}")
        return task

    return show

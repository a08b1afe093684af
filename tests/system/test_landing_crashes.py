"""Every route by which work lands, against a SIGKILL of the whole instance in the middle.

One crash serves all routes. Each has a repository of its own, where a hook holds its landing at
the chosen moment. Once all are held, the instance is killed and started again.
"""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from tests.support.instance import Instance, scratch_environment
from tests.support.landing_routes import (
    MERGE,
    MERGE_PR,
    OK,
    OPEN_AND_MERGE_PR,
    OPEN_PR,
    QUEUE,
    QUEUED,
    ROUTES,
    Scene,
)
from tests.support.scripted_model import ScriptedModel, client_env
from tests.support.waiting import wait_for

# Gives each scene the GitHub of its host's name, and two hooks like git's around each call.
GH = """#!/bin/sh
scene=$(dirname "$0")/$4 sent=$(cat)
case $sent in *createPullRequest*) call=create ;; *mergePullRequest*) call=merge ;; esac
hook() { [ ! -x "$scene/app/.git/hooks/$1" ] || "$scene/app/.git/hooks/$1" </dev/null; }
hook "before-gh-pr-$call" || exit  # the crash may kill the hook a moment before this shell
printf %s "$sent" | "$scene/bin/gh" "$@" || exit
hook "after-gh-pr-$call"
"""


@dataclass(frozen=True)
class Hold:
    """A hook that stops a landing, the first time that its shell `condition` is true."""

    hook: str
    condition: str = "true"

    def set(self, scene):
        script = f"{self.condition} || exit 0; mkdir {scene.folder}/held || exit 0; sleep 300"
        scene.project.loosen(sandboxWritable=str(scene.folder))
        scene.repo.hook(self.hook, script)


# Git has written the merge's files to the checkout and locked the base, but has not moved it.
FILES_WRITTEN = Hold(
    "reference-transaction", '[ "$1" = prepared ] && [ -e a ] && grep -q " refs/heads/main$"'
)

# Where each way of landing is held, at each moment.
CRASHES = {
    "early": {
        MERGE: Hold("commit-msg"),
        QUEUE: Hold("commit-msg"),
        OPEN_PR: Hold("pre-push"),
        MERGE_PR: Hold("before-gh-pr-merge"),  # it changes nothing earlier than that
        OPEN_AND_MERGE_PR: Hold("after-gh-pr-create"),
    },
    "just_before": {
        MERGE: FILES_WRITTEN,
        QUEUE: FILES_WRITTEN,
        OPEN_PR: Hold("before-gh-pr-create"),
        MERGE_PR: Hold("before-gh-pr-merge"),
        OPEN_AND_MERGE_PR: Hold("before-gh-pr-merge"),
    },
    "just_after": {
        MERGE: Hold("post-merge"),
        QUEUE: Hold("post-merge"),
        OPEN_PR: Hold("after-gh-pr-create"),
        MERGE_PR: Hold("after-gh-pr-merge"),
        OPEN_AND_MERGE_PR: Hold("after-gh-pr-merge"),
    },
}


def crash(instance, folder, moment):
    """Returns each route's scene, and what stood outside before its landing began."""
    browser, scenes, requests = instance.as_a_browser(), {}, []
    for route in ROUTES:
        own = folder / route.name
        (Path.home() / "bin" / route.host).symlink_to(own)
        scene = Scene(route, instance, browser, own, gh_home=own)
        scenes[route] = scene, scene.outside()
    with ThreadPoolExecutor(len(scenes)) as people:
        try:
            for route, (scene, before) in scenes.items():
                if route.way == QUEUE:
                    assert scene.ask() == QUEUED
                    CRASHES[moment][route.way].set(scene)
                    scene.check.open()
                else:
                    CRASHES[moment][route.way].set(scene)
                    requests.append(people.submit(scene.ask))
                wait_for((scene.folder / "held").exists, f"{route.name} to be held")
                has_moved = scene.base.tip("main") != before["main"]
                assert has_moved == moves_the_base(route, moment), route.name
        finally:
            instance.kill_everything()
    assert all(isinstance(each.exception(), httpx.TransportError) for each in requests)
    instance.start()
    return scenes


def moves_the_base(route, moment):
    return moment == "just_after" and route.way != OPEN_PR


@pytest.fixture(scope="module", params=CRASHES)
def moment(request):
    return request.param


@pytest.fixture(scope="module")
def crashed(moment, tmp_path_factory, machine_env, template):
    folder, home = tmp_path_factory.mktemp("crash").resolve(), tmp_path_factory.mktemp("home")
    (home / "bin").mkdir()
    (home / "bin/gh").write_text(GH)
    (home / "bin/gh").chmod(0o755)
    instance = Instance(folder)
    instance.env["PATH"] = f"{home}/bin:{machine_env['PATH']}"
    with ScriptedModel() as model:
        try:
            with scratch_environment(home, machine_env):
                os.environ.update(client_env(model.url, home))
                instance.skip_first_migration(template)
                scenes = crash(instance.start(), folder, moment)
            yield scenes
        finally:
            instance.clean_up()
    shutil.rmtree(home, ignore_errors=True)


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.name)
def test_after_a_crash_it_lands_exactly_once(crashed, moment, route):
    scene, before = crashed[route]
    if route.way == QUEUE:  # it carries on unasked
        assert scene.finish(QUEUED) == OK
    elif moves_the_base(route, moment):  # it is found to have landed, with no second merge
        if scene.github:  # in place of the minute until the next look, which may have come
            scene.api.request("POST", f"{scene.top.path}/pull-request/refresh")
    else:  # nothing has landed, and asking again does it
        now = scene.outside()
        assert (now["main"], now["checkout"]) == (before["main"], before["checkout"])
        scene.assert_not_landed()
        assert scene.ask() == OK
        if route.way == OPEN_PR:
            scene.assert_published(before["main"])
            scene.merge_on_github()
    scene.assert_landed_once(before["main"])
    assert list((scene.repo.path / ".git").rglob("*.lock")) == []

    landed = scene.outside()
    scene.finish(scene.ask())  # as someone would whose answer was lost
    assert scene.outside() == landed
    scene.assert_landed_once(before["main"])

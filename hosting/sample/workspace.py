"""The throwaway workspace of `serve --demo`: a small repository, and tasks to try in it."""

import shutil
from pathlib import Path

from django.conf import settings

from orchestrator.core import git
from projects.actions import add_project
from tasks.actions import create_task

_TASKS = {
    "Show a currency sign": "Amounts are bare numbers. Put a currency sign in front.",
    "Write a contributing guide": "Say how to run the tests, and what a good change looks like.",
    "Split a bill without losing cents": (
        "Splitting 10.00 three ways gives three shares of 3.33, and a cent goes missing. "
        "Make the shares always add up to the total, and add a test."
    ),
}
_GIT_SETTINGS = {
    "user.name": "Orchestrator demo",
    "user.email": "demo@example.invalid",
    # The sample must not use the person's own signing key or hooks.
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
}


def create() -> None:
    folder = settings.HOME.clones / "tally"
    source = Path(__file__).parent / "repository"
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / ".gitignore").write_text("__pycache__/\n")
    git.run(folder, "init", "--initial-branch=main")
    for setting in _GIT_SETTINGS.items():
        git.run(folder, "config", *setting)
    git.run(folder, "add", "--all", "--force")
    git.run(folder, "commit", "--message=Split bills evenly")
    project, _ = add_project(folder, name="Tally", context="Amounts are whole cents, never floats.")
    for title, description in _TASKS.items():
        create_task(project, title=title, description=description)

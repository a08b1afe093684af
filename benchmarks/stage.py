"""A real `serve` on a scratch data folder, with the scripted model server and a real Chromium."""

import os
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import django
import psutil
from playwright.sync_api import Browser, BrowserContext, sync_playwright

from tests.support import chromium
from tests.support.waiting import command_line

RUNS = 7


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    target: float | None = None
    is_a_floor: bool = False

    @property
    def is_missed(self) -> bool:
        if self.target is None:
            return False
        return self.value < self.target if self.is_a_floor else self.value > self.target

    def __str__(self) -> str:
        digits = 2 if self.unit in ("x", "%") else 0
        target = "" if self.target is None else f"target {self.target:g}"
        verdict = "MISSED" if self.is_missed else ""
        return f"{self.name:<58}{self.value:>9,.{digits}f} {self.unit:<6}{target:<14}{verdict}"


@dataclass(frozen=True)
class Stage:
    folder: Path
    instance: Any
    browser: Browser

    def project(self, name: str) -> Any:
        from tests.support.repos import Repo

        return self.instance.add_project(Repo.create(self.folder / name))

    @contextmanager
    def new_browser(self) -> Iterator[BrowserContext]:
        """Logged in, with nothing in its cache."""
        with self.browser.new_context(viewport={"width": 1440, "height": 900}) as context:
            context.request.get(self.instance.login_url, max_redirects=0)
            yield context

    def processes(self) -> list[psutil.Process]:
        """Our own, which leaves out agents and git."""
        children = [self.instance.child(name) for name in ("web", "worker")]
        helpers = [
            each
            for child in children
            for each in child.children()
            if "helper_main.py" in " ".join(command_line(each))
        ]
        return [psutil.Process(self.instance.process.pid), *children, *helpers]

    def megabytes(self) -> float:
        total = 0
        for each in self.processes():
            with suppress(psutil.NoSuchProcess):  # a helper ends when it is idle
                total += each.memory_info().rss
        return total / 1e6


@contextmanager
def set_up() -> Iterator[Stage]:
    """This process gets the ORM on the same database, to build data with."""
    machine_env = dict(os.environ)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-"))).resolve()
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=chromium.find(playwright, machine_env))
        os.environ.update(
            ORCH_HOME=str(folder / "data"),
            DATABASE_URL="",
            DJANGO_SETTINGS_MODULE="orchestrator.settings",
        )
        django.setup()
        from tests.support.instance import Instance, scratch_environment
        from tests.support.scripted_model import ScriptedModel, client_env

        (home := folder / "home").mkdir()
        stack.enter_context(scratch_environment(home, machine_env))
        model = stack.enter_context(ScriptedModel())
        # Django takes Playwright's event loop for one that its queries would block.
        os.environ.update(client_env(model.url, home), DJANGO_ALLOW_ASYNC_UNSAFE="1")
        instance = Instance(folder)
        stack.callback(instance.clean_up)
        yield Stage(folder, instance.start(), browser)


def median(measure: Callable[[], float], runs: int = RUNS) -> float:
    return statistics.median(measure() for _ in range(runs))


def p99(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[-1]

"""From navigation until the content is painted, with a cold cache."""

import json
import time
from collections.abc import Iterator
from functools import partial

from playwright.sync_api import Page, Response, expect

from benchmarks import data
from benchmarks.stage import Figure, Stage, median
from tests.support.chromium import SET_HIDDEN

# Resolves just after the first frame in which the element is on the screen.
_PAINTED = """selector => new Promise((resolve) => {
    const look = () => {
        const box = document.querySelector(selector)?.getBoundingClientRect();
        if (box?.height && box.top < innerHeight) setTimeout(() => resolve(performance.now()));
        else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
})"""
SWITCH = f"""async ([link, selector]) => {{
    const began = performance.now();
    document.querySelector(link).click();
    return await ({_PAINTED})(selector) - began;
}}"""


def paint(page: Page, url: str, selector: str) -> float:
    page.add_init_script(f"window.painted = ({_PAINTED})({json.dumps(selector)})")
    page.goto(url, wait_until="commit")
    return float(page.evaluate("window.painted"))


def _cold(stage: Stage, path: str, selector: str) -> float:
    def once() -> float:
        with stage.new_browser() as context:
            page = context.new_page()
            time.sleep(0.5)  # a new window keeps both cores busy for a moment
            return paint(page, stage.instance.url + path, selector)

    return median(once)


def floor(stage: Stage) -> Iterator[Figure]:
    yield Figure("Open a page with nothing on it", _cold(stage, "/health", "body"), "ms")


def transcripts(stage: Stage) -> Iterator[Figure]:
    project, times = stage.project("transcripts"), {}
    for count in (200, 2000, 20_000):
        task = project.run()
        last = f"#message-{data.add_messages(task.id, count)}"
        times[count] = _cold(stage, f"/tasks/{task.id}", last)
    yield Figure("Open a task with 200 messages", times[200], "ms", 400)
    for count in (2000, 20_000):
        yield Figure(f"  with {count:,}, against that", times[count] / times[200], "x", 1.2)
    with stage.new_browser() as context:
        page, responses = context.new_page(), list[Response]()
        page.on("response", lambda each: responses.append(each))
        paint(page, f"{stage.instance.url}/tasks/{task.id}", last)
        page.wait_for_load_state()
        nodes = page.evaluate("document.querySelectorAll('*').length")
        yield Figure("  its DOM elements", nodes, "", 3000)
        size = sum(
            each.request.sizes()["responseBodySize"] for each in responses if ".js" in each.url
        )
        yield Figure("JavaScript on first load, compressed", size / 1000, "kB", 60)


def switching(stage: Stage) -> Iterator[Figure]:
    project = stage.project("switching")
    tasks = [project.run("@write a.txt a") for _ in range(19)]
    targets = [
        [f'[data-task-link="{task.id}"]', f"#message-{data.add_messages(task.id, 200)}"]
        for task in tasks
    ]
    with stage.new_browser() as context:
        page = context.new_page()
        paint(page, f"{stage.instance.url}/tasks/{tasks[-1].id}", targets.pop()[1])

        def switch(hover: bool) -> float:
            expect(page.locator(".file .path")).to_be_visible()
            page.wait_for_timeout(700)
            if hover:
                page.hover(targets[-1][0])
                page.wait_for_timeout(200)
            return float(page.evaluate(SWITCH, targets.pop()))

        yield Figure(
            "Switch to a task not opened before", median(lambda: switch(False), 9), "ms", 100
        )
        yield Figure("  after pointing at it for 200 ms", median(lambda: switch(True), 9), "ms")


def board(stage: Stage) -> Iterator[Figure]:
    project = stage.project("board")
    measure = partial(_cold, stage, f"/projects/{project.id}/board", "#cards-done .card")
    data.add_tasks(project.id, 1000)
    yield Figure("Board of 1,000 tasks", small := measure(), "ms", 400)
    data.add_tasks(project.id, 9000)
    yield Figure("  of 10,000, against that", measure() / small, "x", 1.5)


def diff(stage: Stage) -> Iterator[Figure]:
    task = stage.project("diff").run()
    files = {
        f"package_{number // 50}/module_{number}.py": "".join(
            f"value_{line} = compute({number}, 'line {line}')\n" for line in range(50)
        )
        for number in range(1000)
    }
    task.worktree.write(files)
    task.send("@say Written").settled()
    elapsed = _cold(stage, f"/tasks/{task.id}/diff", ".file-lines .lines")
    yield Figure("First screen of a diff of 1,000 files, 50,000 lines", elapsed, "ms", 600)


def tabs(stage: Stage) -> Iterator[Figure]:
    """A tab works if, once shown, it sends a message and shows the reply."""
    project, working = stage.project("tabs"), 0
    with stage.new_browser() as context:
        for _ in range(20):
            page = context.new_page()
            page.goto(f"{stage.instance.url}/tasks/{project.run().id}")
            page.evaluate(SET_HIDDEN, True)
        for page in context.pages:
            page.evaluate(SET_HIDDEN, False)
            page.get_by_label("Message", exact=True).fill("@say Still here")
            page.keyboard.press("Enter")
            try:
                expect(page.locator(".message.assistant").last).to_have_text("Still here")
                working += 1
            except AssertionError:
                pass
            page.evaluate(SET_HIDDEN, True)
    yield Figure("Open tabs that work, of 20", working, "", 20, is_a_floor=True)


def search(stage: Stage) -> Iterator[Figure]:
    project = stage.project("search")
    for _ in range(100):
        data.add_messages(project.create().id, 2000)
    client = stage.instance.logged_in()

    def ask(query: str) -> float:
        response = client.get("/search", params={"q": query})
        assert "<mark" in response.text, query
        return float(response.elapsed.total_seconds() * 1000)

    queries = ("item1234", "the", "parser cache", "t", "load step_13")
    slowest = max(median(partial(ask, query)) for query in queries)
    yield Figure("Search in 200,000 messages, the slowest of five queries", slowest, "ms", 200)

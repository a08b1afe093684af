"""A workspace with something in every state, and the way to each of its screens."""

from dataclasses import dataclass

from tests.support import dev_server
from tests.support.api import HOLD, tool
from tests.support.chains import ChainHandle, writes
from tests.support.landing_queue import land
from tests.support.reviews import submit


@dataclass(frozen=True)
class Screen:
    name: str
    path: str
    ready: str = "h1, h2"  # a selector that shows once it has loaded
    opens: str = ""  # a selector to click first


def build(api, repo, odd=""):
    """`odd` goes into every text that a person, an agent or a repository can write."""
    project = api.add_project(repo, context=f"A small library. {odd}").edit(
        name=f"Library {odd}", devCommand=dev_server.COMMAND, checkCommand=f"echo '{odd}'; ! ls bad"
    )

    def run(title, script, **options):
        return project.run(script, title=f"{title} {odd}", **options)

    def ask(title, script, **options):
        task = project.start(script, title=f"{title} {odd}", **options)
        task.asking()
        return task

    file = f"notes{odd.replace(' ', '_')}.py"
    done = run(
        "Parse dates in any order",
        f"@think Where does it fail? {odd}\n@todo [x] Read | [>] Fix {odd} | Test\n"
        f"@run echo '{odd}'\n@write {file} def parse(text):\\n    return text  # {odd}\n"
        f"@say ## Done\\n\\n`parse` is **fixed**. {odd}\\n\\n```python\\nparse('x')\\n```\n"
        + "\n".join(
            tool("suggest_task", title=f"{verb} the parser {odd}") for verb in ("Fuzz", "Time")
        ),
    )
    done.serving()
    question = ask("Choose a date format", f"@ask Which comes first? {odd} | Day {odd} | Month")
    permission = ask("Update the lock file", f"@run echo '{odd}'", permissionMode="ask")
    plan = run("Plan the release", f"@plan 1. Tag it {odd}\\n2. Publish", permissionMode="plan")
    failed = run("Drop the old API", "@fail 500")
    working = project.start(HOLD, title=f"Speed up the tests {odd}").wrote("started")
    working.send(f"And then the docs {odd}")
    code = run("Guard empty input", f"@write guard.py pass\n{submit(summary=f'A guard {odd}')}")
    document = run(
        "Write the design", f"@write plan.md # Plan\\n\\n{odd}\n{submit(path='plan.md')}"
    )
    clash, red = (
        run("Reword the README", "@write README.md Ours"),
        run("Add a cache", "@write bad x"),
    )
    land(run("Fix the README", "@write README.md Theirs")).ended("landed")
    land(red).ended("failed")
    clash.post("sync")
    project.edit(setupCommand=f"echo made > 'built{file}'")
    logo = run("Redraw the logo", "@run printf '\\0ours' > logo.bin; git config agent.was here")
    project.edit(setupCommand="")
    repo.commit({"logo.bin": "\0theirs"})
    logo.post("sync")
    chain = ChainHandle(project, writes("one.txt"), writes("two.txt")).settled()
    tried = project.create(
        f"@run pwd > '{file}'", title=f"Name it {odd}", attempts=[{"agent": "demo"}] * 2
    )
    tried.send().needing("attempts")
    later = project.create(f"Once the parser is in. {odd}", title=f"Add time zones {odd}")
    run("Try another parser", "@write other.py pass").delete()

    home, tasks = f"/projects/{project.id}", "/tasks"
    page, dialog = f"{tasks}/{done.id}", "dialog[open] h2"
    chats = {"question": question, "permission": permission, "plan": plan, "failed": failed}
    chats |= {"working": working, "not-started": later, "finished": done}
    return [
        Screen("project", home, ".task-row"),
        Screen("new-task", f"{home}/new", "textarea"),
        *(Screen(name, f"{tasks}/{task.id}", ".composer") for name, task in chats.items()),
        Screen("diff", f"{page}/diff", ".lines"),
        Screen("diff-tree", f"{page}/diff?tree=on&split=on", ".file-tree"),
        Screen("conflict", f"{tasks}/{clash.id}/diff", ".lines"),
        Screen("choice", f"{tasks}/{logo.id}/diff", ".left-out li", ".left-out summary"),
        Screen("did-not-land", f"{tasks}/{red.id}/diff", ".lines"),
        Screen("context", f"{page}/context", ".context-panel > *"),
        Screen("preview", f"{page}/preview", "iframe"),
        Screen("previews", f"{home}/previews", "iframe"),
        Screen("code-review", f"{tasks}/{code.id}/review", "[data-panel=review] .lines"),
        Screen("document-review", f"{tasks}/{document.id}/review", "[data-panel=review] .prose"),
        Screen("edit-task", f"{page}/edit"),
        Screen("file", f"{page}/file?path=README.md", "textarea"),
        Screen("controls", page, dialog, "[data-dialog*=controls]"),
        Screen("attempts", f"{tasks}/{tried.id}/attempts", ".lines"),
        Screen("board", f"{home}/board", ".card"),
        Screen("list", f"{home}/board?layout=list", ".card"),
        Screen("chain", f"/chains/{chain.id}"),
        Screen("new-chain", f"{home}/chains/new"),
        Screen("queue", f"{home}/queue"),
        Screen("project-context", f"{home}/context"),
        Screen("automations", f"{home}/automations"),
        Screen("task-list", f"{home}/task-list"),
        Screen("project-settings", f"{home}/settings"),
        Screen("delete-project", f"{home}/settings", dialog, "[data-dialog*=delete]"),
        Screen("new-project", "/projects/new"),
        Screen("work", "/work"),
        Screen("search", "/search?q=parse", "mark"),
        Screen("insights", "/insights"),
        *(
            Screen(f"settings{name.replace('/', '-')}", f"/settings{name}")
            for name in ("", "/automation", "/forges", "/storage", "/access")
        ),
        Screen("terminal", home, ".xterm-rows", "[data-key='`']"),
    ]


def visit(page, url, screen):
    page.goto(url + screen.path)
    if screen.opens:
        page.locator(screen.opens).locator("visible=true").first.click()
    page.locator(screen.ready).locator("visible=true").first.wait_for()

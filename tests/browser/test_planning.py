import pytest
from playwright.sync_api import expect

from tests.support.api import HOLD, tool
from tests.support.repos import Repo


def titles(page, column):
    return page.get_by_role("region", name=column, exact=True).locator(".card .title")


@pytest.fixture
def board(page, instance, project):
    return f"{instance.url}/projects/{project.id}/board"


def test_cards_move_by_drag_and_by_keys_and_a_second_tab_follows(page, context, project, board):
    task = project.create(HOLD, title="Build")
    project.create(title="Idea")
    other = context.new_page()
    other.goto(f"{board}?layout=list")
    page.goto(board)
    page.locator(".card", has_text="Build").drag_to(page.get_by_role("region", name="In progress"))
    expect(titles(other, "In progress")).to_have_text(["Build"])
    task.release()
    expect(titles(page, "In review")).to_have_text(["Build"])

    page.locator(".card", has_text="Idea").focus()
    page.keyboard.press("1")
    expect(other.locator(".card", has_text="Idea")).to_contain_text("Urgent")
    page.keyboard.press("l")
    page.keyboard.press("Shift+ArrowRight")
    expect(titles(page, "Done")).to_have_text(["Build"])
    expect(page.locator(".card:not([aria-busy])", has_text="Build")).to_be_focused()
    expect(titles(other, "Done")).to_have_text(["Build"])


def test_a_long_column_pages_filters_and_takes_bulk_actions(
    page, project, board, instance, tmp_path
):
    for number in range(27):
        project.create(title=f"{'Docs' if number < 2 else 'Code'} {number}")
    elsewhere = instance.add_project(Repo.create(tmp_path / "site"))
    page.goto(board)
    expect(titles(page, "Not started")).to_have_count(25)
    page.get_by_role("button", name="Show more").click()
    expect(titles(page, "Not started")).to_have_count(27)
    page.get_by_label("Filter by title").fill("docs")
    expect(titles(page, "Not started")).to_have_text(["Docs 1", "Docs 0"])
    page.reload()
    page.get_by_role("button", name="Choose all").click()
    page.locator("#bulk summary", has_text="Set").click()
    page.get_by_role("button", name="High priority").click()
    expect(page.locator(".card .priority-2")).to_have_count(2)
    page.locator("#bulk summary", has_text="Move to").click()
    page.get_by_role("button", name="Another project").click()
    page.get_by_role("button", name="Move", exact=True).click()
    expect(page.locator(".toast")).to_have_text("Moved to site.")
    assert [task["title"] for task in elsewhere.tasks()] == ["Docs 0", "Docs 1"]


def test_a_new_task_waits_for_another_and_for_a_time_on_the_browsers_clock(page, project, instance):
    blocker = project.run(title="First")
    page.context.new_cdp_session(page).send(
        "Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"}
    )
    page.goto(f"{instance.url}/projects/{project.id}")
    page.get_by_label("What should the agent do?").fill("@say Second")
    page.get_by_text("Plan it").click()
    page.get_by_role("checkbox", name="First").check()
    page.get_by_label("Start at").fill("2099-01-02T09:00")
    page.get_by_role("button", name="Start task").click()
    expect(page.locator(".task-head .state")).to_have_text("Blocked")
    assert project.tasks()[-1]["startAt"] == "2099-01-02T00:00:00Z"
    page.get_by_role("link", name="Edit", exact=True).click()
    expect(page.get_by_label("Start at")).to_have_value("2099-01-02T09:00")
    page.get_by_label("Start at").fill("")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".brief")).to_contain_text("It starts by itself once those have ended.")
    blocker.edit(status="done")
    expect(page.locator(".message.assistant")).to_have_text("Second")


def test_a_real_clis_suggestions_are_live_chips_that_agree_with_the_tray(page, project, show):
    script = "\n".join(tool("suggest_task", title=title) for title in ("One", "Two", "Three"))
    show(project.start(script, title="Plan", agent="codex"))
    chips, tray = page.locator(".message.suggestion"), page.locator("#tray")
    block = page.get_by_role("region", name="Suggested this session")
    expect(block.locator(".suggestion-chip .title")).to_have_text(["One", "Two", "Three"])
    expect(tray.locator("h3")).to_have_text("From Plan")
    expect(tray.locator("[data-new]:visible")).to_have_count(3)

    chips.first.get_by_role("button", name="Rename").click()
    chips.first.get_by_label("Title").fill("Uno")
    page.keyboard.press("Enter")
    expect(tray.locator(".title")).to_have_text(["Uno", "Two", "Three"])
    chips.first.get_by_role("button", name="Accept").click()
    expect(page.locator("#tasks-open .title")).to_have_text(["Uno", "Plan"])
    expect(tray.locator(".title")).to_have_text(["Two", "Three"])
    tray.get_by_role("button", name="Dismiss").last.click()
    expect(block.locator(".pill")).to_have_text(["Not started", "Dismissed"])
    expect(chips.locator(".pill")).to_have_text(["Not started", "Dismissed"])
    page.reload()
    expect(tray.locator(".title")).to_have_text(["Two"])
    expect(tray.locator("[data-new]:visible")).to_have_count(0)


def test_the_palette_runs_a_command_and_jumps_to_an_old_message(page, project, show):
    chatter = [f"@think Step {number}" for number in range(120)]
    long = project.run(title="Long").send("\n".join([*chatter[:5], "@say A lone walrus", *chatter]))
    long.settled()
    task = show(project.run(title="Other"))
    page.keyboard.press("Control+k")
    page.keyboard.type("priority urg")
    page.keyboard.press("Enter")
    expect(page.locator("#tasks-open .priority-3")).to_be_visible()
    assert task["priority"] == "urgent"

    page.keyboard.press("/")
    page.keyboard.type("walrus")
    page.keyboard.press("Enter")
    expect(page.locator(".message.wanted")).to_have_text("A lone walrus")
    expect(page.locator(".message.wanted")).to_be_in_viewport()
    long.send("@say Newest").settled()
    newest = page.locator(".message.assistant", has_text="Newest")
    while not newest.count():
        page.locator("#transcript").evaluate("pane => pane.scrollTop = pane.scrollHeight")
    shown = page.locator(".message").evaluate_all(
        "all => all.map(each => Number(each.dataset.order))"
    )
    assert shown == sorted(set(shown))
    expect(page.locator(".message.thinking")).to_have_count(125)


def test_a_recap_a_context_draft_and_insights(page, project, instance):
    project.edit(context="Old notes").run("@write a.txt a").post("merge")
    page.goto(f"{instance.url}/projects/{project.id}")
    page.get_by_role("button", name="Recap where I left off").click()
    expect(page.locator("#recap .prose")).to_have_text("Done.")
    page.get_by_role("link", name="Project settings").click()
    page.get_by_role("link", name="Refresh with AI").click()
    page.get_by_role("button", name="Write a draft").click()
    expect(page.locator("#draft .removed")).to_contain_text("Old notes")
    page.get_by_label("The draft").fill("New notes")
    page.get_by_role("button", name="Save as the context").click()
    expect(page.get_by_role("textbox", name="Saved context")).to_have_value("New notes")
    page.get_by_role("link", name="Insights").click()
    page.get_by_role("link", name="7 days").click()
    expect(page.get_by_role("figure", name="Lines landed").locator("b")).to_have_text("+1 −0")
    expect(page.get_by_role("table", name="Own jobs").locator("tbody th")).to_have_text(
        ["Context draft", "Recap"]
    )


def test_saving_an_edit_keeps_what_changed_elsewhere_meanwhile(page, project, instance):
    task, blocker = project.create("Old"), project.create()
    page.goto(f"{instance.url}/tasks/{task.id}/edit")
    task.edit(description="New", priority="high", dependsOn=[blocker.id])
    page.get_by_label("Title", exact=True).fill("Renamed")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".task-head h1")).to_have_text("Renamed")
    assert (task["description"], task["priority"], task["dependsOn"]) == (
        "New",
        "high",
        [blocker.id],
    )

from playwright.sync_api import expect

from tests.support.api import HOLD


def test_rows_follow_their_tasks_with_no_request_from_the_page(page, project, instance):
    first, second = project.create(HOLD, title="First"), project.create("@fail 500", title="Second")
    with page.expect_response("**/stream?*"):
        page.goto(f"{instance.url}/projects/{project.id}")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    first.send().wrote("started")
    second.send()
    project.start("@ask Well?", title="Third")
    expect(page.locator(".task-row .state")).to_have_text(["Has a question", "Failed", "Working"])
    expect(page.locator(".rail .count")).to_contain_text("2")
    first.worktree.write({"go": ""})
    expect(page.locator(".task-row .state").last).to_have_text("Ready to land")
    unrelated = ("/static/", "/presence", "/agents/pickers")
    assert [url for url in requests if not any(each in url for each in unrelated)] == []


def test_the_conversation_and_the_diff_each_get_500_px_and_the_divider_drags(page, project, show):
    show(project.run())

    def widths():
        return [page.locator(pane).bounding_box()["width"] for pane in (".chat", ".side")]

    before = widths()
    assert min(before) >= 500
    x = page.get_by_role("separator").bounding_box()["x"]
    page.mouse.move(x, 400)
    page.mouse.down()
    page.mouse.move(x - 150, 400)
    page.mouse.up()
    page.reload()
    assert abs(widths()[0] - (before[0] - 150)) < 2
    page.keyboard.press("[")
    expect(page.locator(".task-list")).to_be_hidden()


def test_keys_move_between_tasks_and_each_keeps_its_draft(page, project, show):
    project.run("@say Alpha text", title="Alpha")
    show(project.run("@say Beta text", title="Beta"))
    composer = page.get_by_label("Message", exact=True)
    page.keyboard.press("r")
    page.keyboard.type("just a draft")
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    expect(page.locator(".message.assistant")).to_have_text("Alpha text")
    expect(page).to_have_title("Alpha · Orchestrator")
    expect(composer).to_have_value("")
    page.go_back()
    expect(page.locator(".message.assistant")).to_have_text("Beta text")
    expect(composer).to_have_value("just a draft")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_a_task_is_saved_edited_started_and_stopped(page, project, instance):
    page.goto(f"{instance.url}/projects/{project.id}")
    page.get_by_label("What should the agent do?").fill("An idea")
    page.get_by_role("button", name="Save for later").click()
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Description").fill("@say Begun\n@sleep 300")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Start task").click()
    expect(page.locator(".message.assistant")).to_have_text("Begun")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".task-head .state")).to_have_text("Stopped")
    page.get_by_role("link", name="New task").click()
    expect(page.get_by_label("What should the agent do?")).to_have_value("")


def test_cards_are_answered_in_the_transcript(page, project, show):
    task = show(project.start("@ask Which? | Red | Blue\n@run touch made", permissionMode="ask"))
    page.get_by_role("button", name="Answer").click()
    expect(page.locator(".question-card [data-error]")).to_have_text("Choose or write an answer.")
    page.get_by_label("Your own answer").fill("Green, perhaps")
    page.get_by_label("Blue").check()
    expect(page.get_by_label("Your own answer")).to_have_value("Green, perhaps")
    page.get_by_role("button", name="Answer").click()
    expect(page.locator(".question-card.open pre")).to_have_text("touch made")
    page.reload()
    page.get_by_role("button", name="Allow").click()
    expect(page.locator(".verdict")).to_have_text(["Blue", "Allowed."])
    assert task.settled().changed == {"made": "added"}


def test_a_task_fetched_as_it_is_pointed_at_still_shows_what_came_since(page, project, show):
    other, _ = project.run(), show(project.run())
    link = page.locator(f'[data-task-link="{other.id}"]')
    with page.expect_response(f"**/tasks/{other.id}"):
        link.hover()
    other.send("@say Since then")
    link.click()
    expect(page.locator(".message.assistant").last).to_have_text("Since then")


def test_a_menu_is_walked_by_keys_and_a_landing_from_it_uses_up_the_message(page, project, show):
    task = show(project.run("@write a a"))
    page.get_by_label("More actions").click()
    items = page.locator(".menu[open] .menu-list :is(button, a)").locator("visible=true")
    expect(items.first).to_be_focused()
    page.keyboard.press("ArrowUp")
    expect(items.last).to_be_focused()
    page.keyboard.press("Escape")

    page.get_by_label("More ways to land").click()
    page.get_by_role("button", name="Edit the commit message").click()
    page.get_by_label("Commit message").fill("The first part")
    page.get_by_label("More ways to land").click()
    with page.expect_response("**/land"):
        page.get_by_role("button", name="Land through the queue").click()
    expect(page.locator(".task-head .state")).to_have_text("Merged")
    task.send("@write b b").settled()
    page.reload()
    expect(page.locator(".file .path")).to_have_text(["b"])
    expect(page.get_by_label("Commit message")).to_have_value("")

from playwright.sync_api import expect

from tests.support.chromium import SET_HIDDEN
from tests.support.proxy import Proxy

HOLD = "@say Before\n@run touch started; until [ -e go ]; do sleep 0.05; done\n@say After"


def test_a_silent_connection_is_noticed_and_caught_up_on(page, project, instance):
    task = project.start(HOLD).wrote("started")
    with Proxy(instance.port) as proxy:
        with page.expect_response("**/stream?*"):
            page.goto(f"{proxy.url}/tasks/{task.id}")
        expect(page.locator(".file .path")).to_have_text("started")
        proxy.silent = True
        task.worktree.write({"go": ""})
        task.settled()
        expect(page.locator("#connection")).to_contain_text("may be stale")
        expect(page.locator(".task-head .state")).to_have_text("Working")
        proxy.silent = False
        expect(page.locator(".task-head .state")).to_have_text("Ready to land")
        expect(page.locator("#connection")).to_be_hidden()
        expect(page.locator(".message.assistant")).to_have_text(["Before", "After"])
        expect(page.locator(".file .path")).to_have_text(["go", "started"])


def test_the_eighth_tab_works_and_a_hidden_one_catches_up_when_shown(page, context, project, show):
    task = show(project.run("@say Before"))
    tab = page
    for _ in range(7):
        tab.evaluate(SET_HIDDEN, True)
        tab = context.new_page()
        tab.goto(page.url)
    tab.get_by_label("Message", exact=True).fill("@say After")
    tab.keyboard.press("Enter")
    expect(tab.locator(".message.assistant")).to_have_text(["Before", "After"])
    task.settled()
    sleeper = context.pages[1]  # the first is the leader, which stays connected
    expect(sleeper.locator(".message.assistant")).to_have_text(["Before"])
    sleeper.evaluate(SET_HIDDEN, False)
    expect(sleeper.locator(".message.assistant")).to_have_text(["Before", "After"])


def test_a_message_sent_while_the_server_is_down_arrives_once(page, project, show, new_instance):
    task = show(project.run())
    new_instance.stop()
    expect(page.locator("#connection")).to_contain_text("Offline")
    page.get_by_label("Message", exact=True).fill("@say Not lost")
    page.keyboard.press("Enter")
    expect(page.locator("#outbox")).to_contain_text("Sends when back online")
    new_instance.start()
    expect(page.locator(".message.assistant").last).to_have_text("Not lost")
    expect(page.locator("#outbox li")).to_have_count(0)
    assert task.settled().outcomes == ["ok", "ok"]


def test_a_tab_goes_on_working_after_the_login_link_is_opened_in_another(
    page, project, show, instance
):
    task = show(project.run())
    page.context.request.get(instance.login_url, max_redirects=0)
    page.get_by_label("Message", exact=True).fill("@say Still here")
    page.keyboard.press("Enter")
    expect(page.locator(".message.assistant").last).to_have_text("Still here")
    assert task.settled().outcomes == ["ok", "ok"]


def test_a_merge_that_fails_once_another_task_is_open_is_still_reported(
    page, project, show, repo, gate
):
    other, _ = project.create(title="Another"), show(project.run("@write a.txt a"))
    repo.hook("commit-msg", f"{gate.command}; echo No ticket named >&2; exit 1")
    page.get_by_role("button", name="Merge into main").click()
    gate.reached()
    page.locator(f'[data-task-link="{other.id}"]').click()
    expect(page.locator("#task")).to_have_attribute("data-task", str(other.id))
    gate.open()
    expect(page.locator(".toast")).to_contain_text("No ticket named")


def test_a_refused_message_returns_to_the_composer(page, project, show):
    show(project.run())
    composer = page.get_by_label("Message", exact=True)
    composer.fill("x" * 200_001)
    composer.press("Enter")
    expect(page.locator(".toast")).to_contain_text("at most 200000 characters")
    assert len(composer.input_value()) == 200_001
    full = {"error": {"code": "disk_full", "message": "The disk is full."}}
    page.route("**/messages", lambda route: route.fulfill(status=507, json=full))
    composer.fill("Mine")
    composer.press("Enter")
    expect(page.locator(".toast")).to_have_text("The disk is full.")
    expect(composer).to_have_value("Mine")

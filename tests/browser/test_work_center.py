from playwright.sync_api import expect

from tests.support.api import tool

RECORD_NOTIFICATIONS = """
window.notified = [];
window.Notification = class {
  static permission = "granted";
  constructor(title) { notified.push(title); }
};
"""
HIDE = """() => {
  Object.defineProperty(document, "hidden", { value: true, configurable: true });
  document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
}"""


def test_every_kind_of_need_is_settled_from_the_keyboard(page, project, instance):
    question = project.start("@ask Which? | Red | Blue\n@sleep 300", title="Ask")
    question.asking()
    allowed, denied = (
        project.start("@run touch made\n@sleep 300", permissionMode="ask") for _ in "ab"
    )
    allowed.asking(), denied.asking()
    failed, finished = project.run("@fail 500"), project.run()
    page.goto(f"{instance.url}/work")
    expect(page).to_have_title("5 need you · Work Center · Orchestrator")
    order = page.locator(".need").evaluate_all("all => all.map(each => each.id)")
    keys = {question: "2a", allowed: "a", denied: "d", failed: "s", finished: "a"}
    page.keyboard.press("j")
    for task in sorted(keys, key=lambda task: order.index(f"need-{task.id}")):
        expect(page.locator(f"#need-{task.id}")).to_be_focused()
        expect(page.locator(f"#need-{task.id} [aria-disabled]")).to_have_count(0)
        page.keyboard.type(keys[task])
        if task is failed:
            expect(page.get_by_role("button", name="Snooze for 1 hour").first).to_be_focused()
            page.keyboard.press("Enter")
    expect(page.locator("#needs")).to_have_text("All clear")
    expect(page.get_by_role("region", name="Waiting")).to_contain_text("Snoozed until")
    assert question.messages("card")[0]["card"]["replies"] == ["Blue"]
    assert allowed.wrote("made").changed
    assert denied.changed == {}


def test_a_phone_answers_retries_and_reverts_inline(page, project, instance):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{instance.url}/work")
    asking = project.start("@ask Name?")
    page.get_by_label("Your own answer").fill("Half typed")
    failed, other = project.run("@fail 500"), project.create(title="Before")
    project.run(tool("update_task", taskId=other.id, title="After"), agent="claude")
    expect(page.locator(".changes")).to_have_text("Title Before After")
    expect(page.get_by_label("Your own answer")).to_be_focused()
    assert page.evaluate("main.scrollWidth") <= 390
    page.get_by_role("button", name="Answer").click()
    expect(page.get_by_role("region", name="Finished").locator(".need")).to_have_count(2)
    page.get_by_role("button", name="Revert").click()
    expect(page.locator(".changes")).to_have_count(0)
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("region", name="Finished").locator(".need")).to_have_count(3)
    assert asking.messages("card")[0]["card"]["replies"] == ["Half typed"]
    assert (failed.outcomes, other["title"]) == (["failed", "ok"], "Before")


def test_ten_failed_logins_are_one_item(page, project, instance):
    for task in [project.start("@fail 401") for _ in range(10)]:
        task.settled()
    page.goto(f"{instance.url}/work")
    expect(page.locator("#needs")).to_have_text("1 needs you")
    expect(page.locator(".need .chip")).to_have_count(10)
    page.locator(".need").get_by_role("button", name="Reconnect").click()
    expect(page.get_by_role("region", name="Waiting")).to_contain_text("Resumes at")


def test_one_hidden_tab_notifies_for_all_but_not_of_the_task_in_view(
    page, context, project, instance
):
    context.add_init_script(RECORD_NOTIFICATIONS)
    viewed = project.create("@ask Here?", title="Viewed")
    leader, sleeper, front = page, context.new_page(), context.new_page()
    for tab in (leader, sleeper):
        tab.goto(f"{instance.url}/insights")
        tab.evaluate(HIDE)
    front.goto(f"{instance.url}/tasks/{viewed.id}")
    viewed.send().asking()
    expect(sleeper).to_have_title("1 needs you · Insights · Orchestrator")
    expect(leader).to_have_title("1 needs you · Insights · Orchestrator")
    leader.wait_for_function("() => needs.dataset.count == 1")
    front.close()
    project.start("@ask There?", title="Elsewhere")
    expect(sleeper).to_have_title("2 need you · Insights · Orchestrator")
    assert leader.evaluate("notified") + sleeper.evaluate("notified") == [
        "Has a question: Elsewhere"
    ]


def test_opening_a_finished_task_settles_it(page, project, show):
    task = project.run()
    assert task["attention"] == ["finished"]
    show(task)
    expect(page.locator("#needs")).to_have_text("All clear")


def test_an_answer_whose_question_goes_is_kept_and_acts_on_nothing_else(
    page, project, instance, show
):
    question = project.start("@ask Name?")
    question.asking()
    command = project.start("@run touch made", permissionMode="ask")
    command.asking()
    page.goto(f"{instance.url}/work")
    page.get_by_label("Your own answer").press_sequentially("Use the b")
    question.post("stop")
    expect(page.locator(".need")).to_have_count(1)
    page.keyboard.type("la")
    show(question)
    expect(page.get_by_label("Message", exact=True)).to_have_value("Use the b")
    assert command["attention"] == ["permission"]

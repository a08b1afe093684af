import json

from playwright.sync_api import expect

from tests.support import ACP_COMMAND, PIXEL
from tests.support.api import HOLD
from tests.support.waiting import wait_for

TRANSFER = """([type, name]) => {
    const data = new DataTransfer();
    data.items.add(new File(["content"], name));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    const event = new (type === "paste" ? ClipboardEvent : DragEvent)(type, options);
    document.querySelector("textarea[data-draft]").dispatchEvent(event);
}"""
PICTURE = {"name": "picked.png", "mimeType": "image/png", "buffer": PIXEL}


def send(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.get_by_role("button", name="Send", exact=True).click()


def test_the_queue_is_edited_thinned_and_sent_early(page, project, show):
    task = show(project.start(HOLD).wrote("started"))
    for text in ("@say one", "@say two", "@say three"):
        send(page, text)
    rows = page.locator(".status .queue li")
    expect(rows).to_have_count(3)
    rows.first.get_by_label("Edit the queued message").click()
    rows.first.get_by_role("textbox").fill("@say uno")
    rows.first.get_by_role("button", name="Save").click()
    expect(rows.first.locator(".clip")).to_have_text("@say uno")
    rows.nth(1).get_by_label("Remove").dblclick(delay=150)
    expect(rows).to_have_count(2)
    rows.last.get_by_label("Send now").click()
    expect(rows).to_have_count(1)
    task.release()
    expect(page.locator(".message.assistant")).to_have_text(["three", "uno"])


def test_a_queued_message_waits_for_its_edit(page, project, show):
    task = show(project.start(HOLD).wrote("started").send("Original"))
    page.get_by_label("Edit the queued message").click()
    expect(page.get_by_label("Queued message", exact=True)).to_be_focused()
    page.get_by_label("Queued message", exact=True).fill("@say Second thoughts")
    assert task.release().settled().outcomes == ["ok"]
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".message.assistant").last).to_have_text("Second thoughts")


def test_a_double_click_on_stop_does_not_continue(page, project, show):
    task = show(project.start("@say Begun\n@sleep 300"))
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Continue")).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    send(page, "@say Mine")
    expect(page.locator(".message.assistant").last).to_have_text("Mine")
    assert task.settled().outcomes == ["stopped", "ok"]


def test_files_attach_by_picker_paste_and_drop_and_outlive_a_reload(page, project, show):
    show(project.run())
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach files").click()
    chooser.value.set_files(PICTURE)
    for kind, name in (("paste", "pasted.txt"), ("drop", "dropped.txt"), ("drop", "unwanted.txt")):
        page.evaluate(TRANSFER, [kind, name])
    expect(page.locator("[data-attachment]")).to_have_count(4)
    page.locator("[data-attachment]").get_by_label("Remove unwanted.txt").click()
    expect(page.locator("[data-attachment]")).to_have_count(3)
    page.reload()
    send(page, "Here")
    expect(page.locator(".message.user .chip")).to_have_text(["pasted.txt", "dropped.txt"])
    expect(page.get_by_alt_text("picked.png")).to_have_js_property("naturalWidth", 1)
    expect(page.locator("[data-attachment]")).to_have_count(0)


def test_a_file_that_is_removed_as_its_upload_arrives_is_not_sent(page, project, show):
    task, held = show(project.run()), []
    page.route("**/attachments", lambda route: held.append((route, route.fetch())))
    page.evaluate(TRANSFER, ["paste", "unwanted.txt"])
    expect(page.locator("[data-attachment]")).to_have_count(1)
    page.get_by_label("Uploading").get_by_label("Remove unwanted.txt").click()
    send(page, "Nothing attached")
    wait_for(lambda: page.evaluate("true") and held, "the upload's answer")
    held[0][0].fulfill(response=held[0][1])
    expect(page.locator(".message.user").last).to_contain_text("Nothing attached")
    expect(page.locator("[data-attachment]")).to_have_count(0)
    assert task.messages("user")[-1].get("attachments", []) == []


def test_a_message_stays_in_the_composer_if_its_file_fails_to_arrive(page, project, show):
    task, held = show(project.run()), []
    page.route("**/attachments", lambda route: held.append(route))
    page.evaluate(TRANSFER, ["paste", "needed.txt"])
    send(page, "See the file")
    wait_for(lambda: page.evaluate("true") and held, "the upload")
    held[0].fulfill(status=413)
    expect(page.locator(".toast")).to_contain_text("413")
    expect(page.get_by_label("Message", exact=True)).to_be_editable()
    expect(page.get_by_label("Message", exact=True)).to_have_value("See the file")
    assert task.outcomes == ["ok"]


def test_a_new_task_takes_files_and_the_agents_own_model_list(page, project, instance, model):
    page.goto(f"{instance.url}/projects/{project.id}")
    page.get_by_label("What should the agent do?").fill("Match this")
    page.locator("[data-picker]").set_input_files(PICTURE)
    page.evaluate(TRANSFER, ["paste", "pasted.txt"])
    page.locator("#pick-agent").select_option("claude")
    with page.expect_response("**/pickers?*model=sonnet*"):
        page.locator("#pick-model").select_option("sonnet")
    page.locator("#pick-reasoning").select_option("low")
    page.get_by_role("button", name="Start task").click()
    expect(page.locator(".task-head .state")).to_have_text("Finished")
    expect(page.locator(".message.user .chips li")).to_have_count(2)
    assert "sonnet" in model.requests[-1]["model"]
    assert model.requests[-1]["output_config"]["effort"] == "low"


def test_several_questions_are_answered_on_one_card(page, project, show):
    questions = [
        {"question": "Which?", "options": ["A", "B", "C"], "multiple": True},
        {"question": "Why?"},
    ]
    show(project.start(f"@tool ask_user {json.dumps({'questions': questions})}"))
    for option in "AC":
        page.get_by_role("checkbox", name=option).check()
    page.get_by_label("Your own answer").last.fill("Because")
    page.get_by_role("button", name="Answer").click()
    expect(page.locator(".verdict")).to_have_text(["A, C", "Because"])
    expect(page.get_by_label("Message", exact=True)).to_have_value("")


def test_clear_and_a_change_of_agent_show_in_the_transcript_and_the_context_tab(
    page, project, show
):
    show(project.run("Build it", agent="codex"))
    page.locator(".tabs").get_by_role("link", name="Context").click()
    expect(page.locator(".context-panel")).to_contain_text("% full")
    send(page, "/clear")
    expect(page.locator(".message.divider")).to_contain_text("Session 2")
    expect(page.locator(".context-panel")).to_contain_text("Written by Codex")
    send(page, "Go on")
    page.locator(".context-panel summary", has_text="Turn 2").click()
    expect(page.locator(".context-panel details[open] pre")).to_contain_text(
        '<handoff note="session 1">'
    )
    expect(page.locator(".task-head .state")).to_have_text("Finished")

    page.get_by_role("button", name="Codex · Auto-run").click()
    page.locator("#pick-agent").select_option("demo")
    expect(page.locator("#pick-model")).to_have_count(0)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".message.divider").last).to_contain_text("Handed from Codex to Demo")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()
    expect(page.locator(".context-panel")).to_contain_text("Summary of session 2")


def test_reconnect_resumes_a_task_whose_login_failed(page, project, show, model):
    model.outage = "401"
    show(project.start(agent="claude"))
    expect(page.locator("#outages")).to_contain_text("Claude Code’s login failed")
    model.outage = None
    page.get_by_role("button", name="Reconnect").click()
    expect(page.locator(".task-head .state")).to_have_text("Finished")
    expect(page.locator("#outages p")).to_have_count(0)


def test_an_acp_agent_is_set_up_in_settings_and_takes_a_task(
    page, project, instance, show, new_instance
):
    page.goto(f"{instance.url}/settings")
    page.get_by_role("textbox", name="Command").fill(ACP_COMMAND)
    page.get_by_role("button", name="Save and check").click()
    expect(page.locator("#agent-acp .pill")).to_have_text("Connected")
    show(project.start("@todo [>] Ask\n@ask Well? | Yes | No", agent="acp"))
    expect(page.locator(".todo-list")).to_contain_text("Ask")
    page.get_by_label("Yes").check()
    page.get_by_role("button", name="Answer").click()
    expect(page.locator(".task-head .state")).to_have_text("Finished")


def test_a_message_is_sent_though_the_browsers_storage_is_full(page, project, show):
    show(project.run())
    page.evaluate("""() => {
        for (let size = 2 ** 22, key = 0; size >= 1; key++) {
            try { localStorage.setItem(key, "x".repeat(size)); } catch { size /= 2; }
        }
    }""")
    page.get_by_label("Message", exact=True).fill("@say Room")
    expect(page.locator(".toast")).to_contain_text("storage is full")
    page.keyboard.press("Enter")
    expect(page.locator(".message.assistant").last).to_have_text("Room")

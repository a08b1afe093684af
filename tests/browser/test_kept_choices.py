"""What the person chose in a form outlives a reload, Back and a retry."""

from playwright.sync_api import expect

NOTES = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Some notes"}
STORED_FILES = """() => new Promise((resolve) => {
  indexedDB.open(document.body.dataset.storage).onsuccess = ({ target }) => {
    const counting = target.result.transaction("files").objectStore("files").count();
    counting.onsuccess = () => resolve(counting.result);
  };
})"""


def attach(page, *files):
    page.locator("[data-picker]").set_input_files(files)
    assert page.evaluate(STORED_FILES) >= len(files)  # which waits behind their writing


def test_a_new_task_keeps_its_agent_mode_and_files_until_it_is_made(page, project, instance, model):
    blocker = project.create(title="First")
    page.goto(url := f"{instance.url}/projects/{project.id}/new")
    page.get_by_label("What should the agent do?").fill("Match this")
    page.locator("#pick-agent").select_option("claude")
    with page.expect_response("**/pickers?*model=sonnet*"):
        page.locator("#pick-model").select_option("sonnet")
    page.locator("#pick-reasoning").select_option("low")
    page.locator("#pick-mode").select_option("plan")
    page.get_by_text("Plan it").click()
    page.get_by_role("checkbox", name="First").check()
    page.get_by_label("Start at").fill("2100-01-02T03:04")
    attach(page, NOTES, NOTES | {"name": "unwanted.txt"})
    page.get_by_role("button", name="Remove unwanted.txt").click()
    page.get_by_label("What should the agent do?").clear()
    page.get_by_label("What should the agent do?").fill("Match that")

    for leave in (page.reload, lambda: (page.goto(f"{instance.url}/work"), page.go_back())):
        leave()
        expect(page.locator("#pick-reasoning")).to_have_value("low")
        expect(page.locator("[data-chips] li")).to_have_text(["notes.txt×"])
        expect(page.get_by_label("Start at")).to_be_visible()
    page.get_by_role("button", name="Save for later").click()
    expect(page.locator("[data-attachment]")).to_contain_text("notes.txt")
    [task] = [each for each in project.tasks() if each.id != blocker.id]
    chosen = [task[key] for key in ("agent", "model", "reasoning", "permissionMode", "dependsOn")]
    assert chosen == ["claude", "sonnet", "low", "plan", [blocker.id]]
    assert task["startAt"].startswith("2100-01-0")

    page.goto(url)
    page.wait_for_selector("body[data-ready]")
    expect(page.locator("#pick-mode")).to_have_value("auto")
    assert page.evaluate(STORED_FILES) == page.locator("[data-chips] li").count() == 0


def test_an_edit_keeps_what_was_chosen_and_follows_the_rest_until_it_is_cancelled(
    page, project, instance
):
    task = project.create(priority="low")
    page.goto(url := f"{instance.url}/tasks/{task.id}/edit")
    page.get_by_label("Title").fill("Renamed")
    page.locator("#pick-mode").select_option("ask")
    task.edit(priority="high")
    page.reload()
    expect(page.get_by_text("your unsaved edits")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".task-head h1")).to_have_text("Renamed")
    assert (task["permissionMode"], task["priority"]) == ("ask", "high")

    page.goto(url)
    page.locator("#pick-mode").select_option("auto")
    page.get_by_role("link", name="Cancel").click()
    page.goto(url)
    expect(page.locator("#pick-mode")).to_have_value("ask")


def test_a_new_chain_keeps_each_steps_agent(page, project, instance):
    page.goto(f"{instance.url}/projects/{project.id}")
    page.get_by_role("link", name="New chain").click()
    page.get_by_label("Agent and model for step 2").select_option("codex")
    page.get_by_label("Name").fill("Two steps")
    page.reload()
    expect(page.get_by_label("Agent and model for step 2")).to_have_value("codex")
    expect(page.get_by_label("Agent and model for step 3")).to_have_value("demo")
    expect(page.get_by_label("Name")).to_have_value("Two steps")


def test_a_failed_clone_comes_back_as_it_was_asked(page, instance, tmp_path):
    page.goto(f"{instance.url}/projects/new")
    page.locator("[name=default_mode][value=ask]").check()
    page.get_by_role("link", name="Clone a URL").click()
    page.get_by_label("Repository URL").fill(url := str(tmp_path / "missing.git"))
    page.get_by_label("Clone into").fill(folder := str(tmp_path.resolve() / "here"))
    page.get_by_label("Trust this repository").check()
    for way_back in (page.go_back, page.get_by_role("link", name="Try again").click):
        page.get_by_role("button", name="Clone and add").click()
        expect(page.get_by_text("The clone failed")).to_be_visible()
        way_back()
        expect(page.get_by_label("Repository URL")).to_have_value(url)
        expect(page.get_by_label("Clone into")).to_have_value(folder)
        expect(page.locator("[name=default_mode][value=ask]")).to_be_checked()
        expect(page.get_by_label("Trust this repository")).to_be_checked()


def test_a_file_that_had_not_reached_the_server_is_uploaded_after_a_reload(page, project, show):
    task = show(project.run())
    page.route("**/attachments", lambda route: route.abort())
    attach(page, NOTES)
    page.reload()
    expect(page.get_by_text("Uploading notes.txt")).to_be_visible()
    page.unroute("**/attachments")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.locator(".message.user .chips li")).to_have_count(1)
    assert task.settled().outcomes == ["ok", "ok"]
    assert page.evaluate(STORED_FILES) == 0


def test_a_ticked_answer_outlives_a_reload(page, project, show):
    show(project.start("@ask Which? | Red | Blue"))
    page.get_by_role("radio", name="Blue").check()
    page.reload()
    expect(page.get_by_role("radio", name="Blue")).to_be_checked()


def test_a_setting_can_be_saved_and_then_set_back_on_the_same_page(page, instance):
    page.goto(f"{instance.url}/settings/automation")
    for mode in ("off", "automatic"):
        page.get_by_label("Write project recaps").select_option(mode)
        with page.expect_response("**/settings/automation"):
            page.get_by_role("button", name="Save", exact=True).click()
        assert instance.call("GET", "/api/settings")["recapMode"] == mode

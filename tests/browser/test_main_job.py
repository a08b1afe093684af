import pytest
from playwright.sync_api import expect

SCRIPT = """@say I'll add a **greeting**.
@write greet.py def greet():\\n    return "hello"
@run until [ -e {go} ]; do sleep 0.05; done; echo checked
@say Added:\\n\\n```python\\nprint(greet())\\n```"""


@pytest.mark.parametrize(("agent", "label"), [("claude", "Claude Code"), ("codex", "Codex")])
def test_from_an_empty_data_folder_to_a_merged_commit(
    context, new_instance, repo, model, tmp_path, agent, label
):
    page = context.new_page()
    page.goto(new_instance.start().login_url)
    expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    expect(page.locator(f"#agent-{agent} .pill")).to_have_text("Connected")
    page.get_by_label("Folder of a git repository").fill(str(tmp_path))
    page.get_by_role("button", name="Browse").click()
    page.get_by_role("button", name="app git repository").click()
    page.get_by_role("button", name="Add project").click()

    page.get_by_label("What should the agent do?").fill(SCRIPT.format(go=tmp_path / "go"))
    page.get_by_label("Title").fill("Add a greeting")
    page.locator("select[name=agent]").select_option(label=label)
    page.get_by_role("button", name="Start task").click()

    # Mid-turn: the text and the diff are there, and merging is not on offer yet.
    expect(page.locator(".message.assistant strong")).to_have_text("greeting")
    expect(page.locator(".file .added .k").first).to_have_text("def")
    expect(page.get_by_role("button", name="Merge into main")).to_be_disabled()
    (tmp_path / "go").touch()
    expect(page.locator(".task-row .state")).to_have_text("Ready to land")
    expect(page.locator(".message.assistant pre .n")).to_have_text("print")
    page.locator(".fold summary", has_text="Run").click()
    expect(page.locator(".tool-details pre").last).to_contain_text("checked")

    page.get_by_label("Message", exact=True).fill("@write notes.md Greets people")
    page.keyboard.press("Enter")
    expect(page.locator(".file .path")).to_have_text(["notes.md"])  # since the last look
    page.get_by_role("button", name="Show all 2 files").click()
    expect(page.locator(".file .path")).to_have_text(["greet.py", "notes.md"])
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_role("heading", name="Merged into main")).to_be_visible()
    expect(page.locator("#tasks-closed .state")).to_have_text("Merged")

    assert "Add a greeting" in model.last_request
    assert repo.read("greet.py") == 'def greet():\n    return "hello"\n'
    assert repo.git("show", "main:notes.md") == "Greets people"
    assert repo.status() == ""


def test_the_demo_goes_from_prompt_to_merge_on_a_phone(context, new_instance):
    page = context.new_page()
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(new_instance.start("--demo").login_url)
    expect(page.get_by_role("link", name="Split a bill")).to_contain_text("scripted")
    page.get_by_role("link", name="Split a bill").click()
    page.get_by_role("button", name="Start task").click()
    expect(page.locator(".task-head .state")).to_have_text("Ready to land")
    expect(page.locator(".fold.failed")).to_have_count(0)
    page.get_by_role("link", name="Changes").click()
    expect(page.locator(".file .added").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_role("heading", name="Merged into main")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Merged into main as")).to_be_visible()

    page.get_by_role("link", name="Back to the task list").click()
    page.get_by_role("link", name="New task").click()
    page.get_by_label("What should the agent do?").fill("Add currencies")
    page.get_by_role("button", name="Start task").click()
    page.get_by_role("link", name="Changes").click()
    expect(page.locator(".file .path")).to_have_text("ideas/add-currencies.md")


def test_a_url_is_cloned_and_its_hooks_wait_for_trust(page, instance, repo):
    page.goto(instance.url)
    repo.commit({".claude/settings.json": "{}"})
    page.get_by_role("link", name="Clone a URL").click()
    page.get_by_label("Repository URL").fill(repo.path.as_uri())
    page.get_by_role("radio", name="Ask Claude Code").check()
    page.get_by_role("button", name="Clone and add").click()
    expect(page.locator("select[name=permission_mode]")).to_have_value("ask")
    page.get_by_role("link", name="trust it").click()
    page.get_by_label("Trust this repository").check()
    page.get_by_label("Name", exact=True).fill("Renamed")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".task-list h2")).to_have_text("Renamed")
    expect(page.get_by_role("link", name="trust it")).to_have_count(0)


def test_a_refused_form_says_why_and_keeps_what_was_typed(page, instance, tmp_path):
    page.goto(instance.url)
    page.get_by_label("Folder of a git repository").fill(f"{tmp_path}/mistyped")
    page.get_by_role("button", name="Add project").click()
    expect(page.locator("[data-error]:visible")).to_contain_text("There is no folder at")
    expect(page.get_by_label("Folder of a git repository")).to_have_value(f"{tmp_path}/mistyped")


def test_a_conflict_is_shown_beside_the_diff(page, project, show, repo):
    show(project.run("@write README.md ours"))
    repo.commit({"README.md": "theirs\n"})
    page.get_by_role("button", name="Merge into main").click()
    expect(page.locator(".merge-bar [data-error]")).to_contain_text("conflict with main: README.md")


def test_the_button_merges_only_the_tree_on_the_screen(page, project, show, repo):
    task = show(project.run("@write a.txt a").needing("ready").post("seen"))
    expect(page.locator(".file .added")).to_have_text("a")
    task.worktree.write({"a.txt": "unseen\n"})
    page.get_by_role("button", name="Merge into main").click()
    expect(page.locator(".merge-bar [data-error]")).to_contain_text("no longer the ones")
    assert not (repo.path / "a.txt").exists()
    expect(page.locator(".file .added")).to_have_text("unseen")
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_role("heading", name="Merged into main")).to_be_visible()

import pytest
from playwright.sync_api import expect

from tests.support import terminal_cli


def test_menus_of_commands_and_files_and_recall(page, project, show, repo):
    repo.commit({"src/app.py": "", "src/my notes.txt": ""})
    task = show(project.run("First words", title="First words").send("Second words").settled())
    field = page.get_by_label("Message", exact=True)
    field.press_sequentially("See @app")
    expect(page.locator(".completions").get_by_role("option")).to_have_text(["@src/app.py"])
    field.press("Enter")
    field.press_sequentially("@notes")
    page.locator(".completions").get_by_role("option", name="my notes").click()
    expect(field).to_have_value('See @src/app.py @"src/my notes.txt" ')
    assert task.outcomes == ["ok", "ok"]

    field.clear()
    for key, text in (("Up", "Second words"), ("Up", "First words"), ("Down", "Second words")):
        field.press(f"Arrow{key}")
        expect(field).to_have_value(text)
    field.clear()
    field.press_sequentially("/cl")
    expect(page.locator(".completions").get_by_role("option")).to_contain_text(["/clear"])
    field.press("Escape")
    field.press("Enter")
    expect(page.locator(".toast")).to_contain_text("no command /cl")
    expect(field).to_have_value("/cl")


def test_always_allow_is_saved_listed_and_removed(page, project, instance, show):
    task = show(project.start("@run git status\n@run git status -s", permissionMode="ask"))
    expect(page.locator(".always code")).to_have_text("git status …")
    page.get_by_role("button", name="For this project").click()
    assert task.settled().outcomes == ["ok"]
    page.goto(f"{instance.url}/projects/{project.id}/settings")
    page.get_by_role("button", name="Remove the rule git status").click()
    expect(page.locator("#rules li")).to_have_count(0)
    assert instance.call("GET", f"{project.path}/rules") == {"rules": []}


def test_attempts_are_started_compared_and_one_is_kept(page, project, instance):
    page.goto(f"{instance.url}/projects/{project.id}/new")
    page.get_by_label("What should the agent do?").fill("Try\n@run pwd > own; echo x > same")
    page.get_by_text("Attempts", exact=True).click()
    page.get_by_label("Attempt 2").select_option("demo")
    page.get_by_role("button", name="Start task").click()
    expect(page.locator(".task-row")).to_contain_text(["Ready to compare"])
    expect(page.locator(".file[open] .added")).to_have_count(2)
    expect(page.locator(".file:not([open]) summary")).to_contain_text(["same in all"])
    page.get_by_role("button", name="Keep this one").last.click()
    expect(page.get_by_role("button", name="Merge into main")).to_be_visible()
    assert len(project.tasks()) == 1


def test_search_finds_a_typed_answer_and_marks_a_match_far_down(page, project, instance):
    task = project.start("@ask Which?\n@say " + "filler\\n\\n" * 80 + "A rare quince")
    task.asking()
    task.post("answer", text="Persimmon").settled()
    page.goto(f"{instance.url}/search?q=persimmon")
    page.locator(".result", has_text="Persimmon").click()
    expect(page.locator(".wanted .verdict")).to_have_text("Persimmon")
    page.goto(f"{instance.url}/search?q=quince")
    page.locator(".result", has_text="quince").first.click()
    expect(page.locator(".wanted p").last).to_be_in_viewport()
    assert page.evaluate("[...CSS.highlights.get('match')].map(String)") == ["quince"]


@pytest.mark.usefixtures("model")
def test_a_session_comes_in_is_forked_and_goes_out(page, project, instance, repo):
    terminal_cli.converse("codex", repo.path, "Begun in a terminal")
    repo.write({"draft.txt": "x"})
    page.goto(f"{instance.url}/projects/{project.id}/new")
    page.get_by_text("From…").click()
    page.get_by_role("button", name="A terminal session").click()
    page.get_by_role("button", name="Make a task of it").click()
    expect(page.locator(".message.user")).to_contain_text("Begun in a terminal")
    expect(page.locator(".file .path")).to_have_text(["draft.txt"])

    page.get_by_label("More actions").click()
    page.get_by_role("button", name="Fork…").click()
    page.get_by_role("button", name="Fork", exact=True).click()
    expect(page.locator("h1")).to_have_text("Fork of Begun in a terminal")

    page.get_by_label("More actions").click()
    page.get_by_role("button", name="Continue in terminal…").click()
    page.get_by_role("button", name="Open it here").click()
    expect(page.locator(".xterm-rows")).to_contain_text("Codex")

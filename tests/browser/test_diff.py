import re

from playwright.sync_api import expect

from tests.support import PIXEL

LONG = "".join(f"value_{number} = {number}\n" for number in range(1, 201))


def test_the_diff_is_filtered_split_unfolded_and_marked_as_viewed(page, project, show, repo):
    repo.commit({"src/app/a.py": LONG})
    task = project.run()
    task.worktree.write({"src/app/a.py": LONG.replace("= 100\n", "= 999\n"), "logo.png": PIXEL})
    show(task)
    expect(page.locator(".added mark")).to_have_text("999")
    expect(page.get_by_alt_text("After the change")).to_have_js_property("naturalWidth", 1)
    page.get_by_role("button", name="File tree").click()
    expect(page.locator(".file-tree summary")).to_have_text("src/app")
    page.get_by_label("Filter files").fill("a.py")
    expect(page.locator(".file .path")).to_have_text(["src/app/a.py"])
    expect(page.get_by_label("Filter files")).to_be_focused()
    page.get_by_role("button", name="Side by side").click()
    expect(page.locator(".split .removed + .added")).to_contain_text("value_100 = 999")
    page.get_by_role("button", name="96 unchanged lines").click()
    page.get_by_role("button", name="36 unchanged lines").click()
    expect(page.get_by_text("value_50 = 50")).to_have_count(2)

    page.get_by_role("button", name="Mark as viewed").click()
    expect(page.locator(".file")).not_to_have_attribute("open", "")
    page.reload()
    expect(page.get_by_role("button", name="Mark as not viewed")).to_be_visible()
    task.send("@run echo more >> src/app/a.py")
    expect(page.locator(".file[open] .added").last).to_have_text("more")


def test_line_comments_go_to_the_agent_as_one_message(page, project, repo, show):
    repo.commit({"README.md": "\ufeff# Sample\n"})
    task = show(project.run("@write README.md # Changed\\nSecond"))
    for row, text in ((".removed", "Keep this"), (".added", "Why <b>this</b>?")):
        page.locator(f".file {row}").last.click(position={"x": 20, "y": 8})
        page.get_by_role("textbox", name="Comment").fill(text)
        page.keyboard.press("Control+Enter")
        expect(page.locator(f".file {row} + .comment")).to_contain_text(text)
    page.reload()
    page.locator(".comments").get_by_role("button", name="Send").click()
    expect(page.locator(".sent-comments .pill")).to_have_text(["Sent, and not changed"] * 2)
    assert task.settled().texts("user")[-1] == (
        "Comments on your changes:\n\n"
        "README.md:1 (removed line)\n```\n# Sample\n```\nKeep this\n\n"
        "README.md:2\n```\nSecond\n```\nWhy <b>this</b>?"
    )
    task.send("@write README.md # Changed\\nSecond thoughts").settled()
    changed = page.locator(".sent-comments .comment", has_text="changed since")
    expect(changed).to_contain_text("Why <b>this</b>?")
    changed.get_by_role("button", name="Resolve").click()
    expect(page.locator(".sent-comments .comment")).to_contain_text(["Keep this"])


def test_a_comment_on_a_range(page, project, show):
    task = show(project.run("@write a.txt one\\ntwo\\nthree\\nfour"))
    number = {"position": {"x": 50, "y": 8}}
    page.locator(".added").nth(2).click(**number)
    page.get_by_role("textbox", name="Comment").fill("These")
    page.locator(".added").nth(1).click(modifiers=["Shift"], **number)
    expect(page.locator(".comment-form h2")).to_have_text(["Comment on a.txt:2-3"])
    page.get_by_role("button", name="Add comment").click()
    expect(page.locator("[data-new='3'] + .comment")).to_contain_text("These")
    page.locator(".comments").get_by_role("button", name="Send").click()
    expect(page.locator(".sent-comments")).to_be_visible()
    assert task.texts("user")[-1].endswith("a.txt:2-3\n```\ntwo\nthree\n```\nThese")


def test_a_range_by_touch(page, context, project, instance):
    task = project.run("@write a.txt one\\ntwo\\nthree")
    size, login = {"width": 390, "height": 844}, context.storage_state()
    with context.browser.new_page(viewport=size, has_touch=True, storage_state=login) as phone:
        phone.goto(f"{instance.url}/tasks/{task.id}/diff")
        for line, place in ((0, "a.txt:1"), (2, "a.txt:1-3")):
            phone.locator(".added").nth(line).tap(position={"x": 10, "y": 8})
            expect(phone.locator(".comment-form h2")).to_have_text([f"Comment on {place}"])


def test_merging_over_unsent_comments_asks_first(page, project, show):
    task = show(project.run("@write a.txt one"))
    page.locator(".added").click(position={"x": 50, "y": 8})
    page.get_by_role("textbox", name="Comment").fill("Wait")
    page.get_by_role("button", name="Add comment").click()
    expect(page.locator(".merge-bar")).to_have_attribute("hx-confirm", re.compile("not sent"))
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Merge into main").click()
    assert task.get("landings")["landings"] == []
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Merge into main").click()
    expect(page.locator(".task-head .state")).to_have_text("Merged")


def test_lines_that_moved_to_another_file_are_marked(page, project, show, repo):
    function = "def total(bill):\n    return sum(item.price for item in bill)\n"
    repo.commit({"a.py": f"first = 1\n{function}", "b.py": "second = 2\n"})
    task = project.run()
    task.worktree.write({"a.py": "first = 1\n", "b.py": f"second = 2\n{function}third = 3\n"})
    show(task)
    expect(page.locator(".moved")).to_have_text(function.splitlines() * 2)
    expect(page.locator(".added:not(.moved)")).to_have_text(["third = 3"])


def test_code_is_searched_and_a_place_in_a_reply_opens(page, project, show):
    show(project.run("@write é.py x = 1\\ndef Needle(): ...\n@write b.txt b\n@say See `é.py:2`."))
    page.get_by_label("Filter files").fill("needle")
    expect(page.locator(".file .path")).to_have_text(["é.py"])
    page.get_by_role("link", name="é.py:2").click()
    expect(page.locator(".viewer > :target .k").first).to_have_text("def")
    page.get_by_label("Search the worktree’s code").fill("NEEDLE(")
    page.keyboard.press("Enter")
    expect(page.locator(".matches a")).to_have_text(["é.py:2 def Needle(): ..."])


def test_a_file_is_edited_with_a_preview_and_a_stale_save_keeps_the_text(page, project, show):
    task = show(project.run("@write notes.md Old"))
    page.get_by_role("link", name="Edit notes.md").click()
    text = page.get_by_label("Content of notes.md")
    text.fill("# Mine")
    expect(page.get_by_text("your unsaved edits")).to_be_hidden()
    expect(page.get_by_label("Preview").locator("h1")).to_have_text("Mine")
    task.worktree.write({"notes.md": "Theirs"})
    page.reload()
    expect(page.get_by_text("your unsaved edits")).to_be_visible()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("[data-error]")).to_contain_text("has changed since you opened it")
    expect(text).to_have_value("# Mine")
    page.get_by_role("button", name="Save over it").click()
    expect(page.locator(".toast")).to_have_text("Saved notes.md.")
    assert task.worktree.read("notes.md") == "# Mine"


def test_one_turn_is_viewed_rewound_and_brought_back(page, project, show):
    show(project.run("@write a.txt a").send("@write b.txt b").settled())
    page.get_by_label("Which changes").select_option(label="Turn 2")
    expect(page.locator(".file .path")).to_have_text(["b.txt"])
    expect(page.get_by_role("button", name="Mark as viewed")).to_have_count(0)
    page.get_by_role("button", name="Rewind to before it").click()
    page.get_by_label("Which changes").select_option(label="All changes")
    expect(page.locator(".file .path")).to_have_text(["a.txt"])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".file .path")).to_have_text(["a.txt", "b.txt"])


def test_a_conflict_is_synced_resolved_by_hand_and_landed_on_a_phone(page, project, instance, repo):
    task = project.run("@write README.md ours")
    repo.commit({"README.md": "theirs\n"})
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{instance.url}/tasks/{task.id}/diff")
    page.get_by_role("button", name="Sync").click()
    page.locator(".conflicts").get_by_role("link", name="README.md").click()
    page.get_by_label("Content of README.md").fill("both\n")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".toast")).to_be_visible()
    page.get_by_role("link", name="Back to the diff").click()
    page.get_by_role("button", name="Complete").click()
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_role("heading", name="Merged into main")).to_be_visible()
    assert repo.read("README.md") == "both\n"


def test_a_pull_request_is_opened_fixed_and_merged(github, page, project, show, origin):
    task = show(project.edit(landsBy="pull_request").run("@write a.txt one"))
    page.get_by_role("button", name="Open pull request").click()
    page.get_by_role("button", name="Open it").click()
    expect(page.get_by_role("link", name="Pull request #1")).to_be_visible()
    github.check("FAILURE")
    github.review("writer", "changes_requested", on_lines=[("a.txt", 1, "<b>Why?</b>")])
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator(".lines .thread")).to_contain_text("writer <b>Why?</b>")
    page.locator(".lines .thread").get_by_role("button", name="Reply").click()
    page.get_by_label("Your reply").fill("Because")
    page.get_by_role("button", name="Reply and resolve").click()
    expect(page.locator(".thread")).to_have_count(0)
    page.get_by_role("button", name="Fix CI").click()
    expect(page.locator(".message.user").last).to_contain_text("in job 1")
    show(task.settled())  # anew, or news of the turn could yet disable the button under the click
    github.check("SUCCESS")
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator(".task-head .state")).to_have_text("Merged")
    assert origin.bare.git("show", "main:a.txt") == "one"


def test_a_task_is_deleted_after_a_preview_and_restored_from_storage(page, project, show, instance):
    show(project.run("@write a.txt a", title="Doomed"))
    page.get_by_label("More actions").click()
    page.get_by_role("button", name="Delete the task").click()
    expect(page.get_by_role("dialog")).to_contain_text("Unmerged changes in 1 file: a.txt")
    page.get_by_role("button", name="Move to the trash").click()
    expect(page.locator(".toast")).to_contain_text("is in the trash")
    expect(page.locator(".task-row")).to_have_count(0)
    page.goto(f"{instance.url}/settings/storage")
    expect(page.locator(".stored .counts")).to_contain_text("KB")
    page.get_by_role("button", name="Restore").click()
    expect(page.locator(".file .path")).to_have_text("a.txt")


def test_an_open_page_does_not_keep_reading_an_idle_worktree(page, project, show, repo, tmp_path):
    project.loosen(sandboxWritable=str(tmp_path))
    repo.commit({".gitattributes": "*.txt filter=count\n"})
    repo.git("config", "filter.count.clean", f"echo >> {tmp_path}/calls; cat")
    task = project.start("@write a.txt a\n@write ../outside.txt x")
    task.asking()
    show(task)
    expect(page.locator(".file .added")).to_have_text("a")
    page.wait_for_timeout(1000)
    calls = (tmp_path / "calls").read_text()
    page.wait_for_timeout(4500)  # past two of the checks that a running command gets
    assert (tmp_path / "calls").read_text() == calls


def test_a_hunk_is_reverted_and_undone(page, project, repo, show):
    repo.commit({"a.py": LONG})
    show(project.run("@run sed -i 's/= 10$/= 0/; s/= 90$/= 0/' a.py"))
    page.locator(".added").first.click(position={"x": 50, "y": 8})
    page.get_by_role("button", name="Revert this hunk").click()
    expect(page.locator(".added")).to_have_text(["value_90 = 0"])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".added")).to_have_text(["value_10 = 0", "value_90 = 0"])


def test_markdown_and_svg_are_rendered_and_run_nothing(page, project, show):
    task = project.run()
    script = "<script>top.document.title = 'ran'</script>"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7">{script}</svg>'
    task.worktree.write({"a.md": f"# Title\n\n{script}\n", "b.svg": svg})
    show(task)
    for index in range(2):
        page.get_by_text("Rendered", exact=True).nth(index).click()
    expect(page.locator(".rendered h1")).to_have_text("Title")
    expect(page.locator(".rendered img")).to_have_js_property("naturalWidth", 7)
    answer = page.request.get(page.locator(".rendered img").evaluate("image => image.src"))
    assert answer.headers["content-security-policy"].startswith("sandbox")
    assert page.title() != "ran"


def test_on_a_phone_the_code_gets_most_of_the_screen(page, project, instance):
    task = project.edit(checkCommand="true").run("@run seq 200 > a.txt")
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{instance.url}/tasks/{task.id}/diff")
    page.locator(".added").nth(100).scroll_into_view_if_needed()
    header = page.locator(".file > summary").bounding_box()
    assert header["y"] + header["height"] < 844 * 0.3
    for name in ("Land on main", "Mark as viewed"):
        expect(page.get_by_role("button", name=name)).to_be_in_viewport()

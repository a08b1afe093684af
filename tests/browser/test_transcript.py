import re

from playwright.sync_api import expect

from tests.support import PIXEL
from tests.support.api import HOLD

SCROLL_TOP = "pane => pane.scrollTop"


def many_messages(count):
    return "".join(f"@say Message {number}\n@think Next\n" for number in range(count))


def test_it_opens_on_the_latest_page_and_loads_older_ones_on_scroll(page, project, show):
    show(project.run(many_messages(70) + "@say The end"))
    messages, pane = page.locator("li.message"), page.locator("#transcript")
    expect(messages).to_have_count(75)  # the first 25 are too short to fill the screen
    expect(messages.last).to_be_in_viewport()
    oldest = page.locator(f"#{messages.first.get_attribute('id')}")
    pane.evaluate("pane => pane.scrollTo(0, 0)")
    expect(messages).to_have_count(125)
    expect(oldest).to_be_in_viewport()
    pane.evaluate("pane => pane.scrollTo(0, 0)")
    expect(messages).to_have_count(142)


def test_it_follows_the_tail_only_from_the_bottom(page, project, show):
    task = show(project.run(many_messages(20)))
    task.send("@say One\\n\\nTwo\\n\\nThree")
    expect(page.get_by_text("Three", exact=True)).to_be_in_viewport()
    pane = page.locator("#transcript")
    pane.evaluate("pane => pane.scrollTo(0, 200)")
    expect(page.get_by_role("button", name="Latest")).to_be_visible()
    task.send("@say Four")
    expect(page.get_by_text("Four", exact=True)).to_be_attached()
    assert pane.evaluate(SCROLL_TOP) == 200
    page.get_by_role("button", name="Latest").click()
    expect(page.get_by_text("Four", exact=True)).to_be_in_viewport()


def test_an_update_keeps_an_open_card_the_focus_and_the_draft(page, project, show):
    task = show(
        project.start("@run touch started; until [ -e go ]; do sleep 0.05; done; echo $((6*7))")
    )
    page.locator(".fold summary").click()
    composer = page.get_by_label("Message", exact=True)
    composer.fill("half a thou")
    task.wrote("started").worktree.write({"go": ""})
    expect(page.locator(".task-head .state")).to_have_text("Ready to land")
    expect(page.locator(".tool-details pre").last).to_have_text("42")
    expect(page.locator(".tool-details")).to_be_visible()
    expect(composer).to_be_focused()
    expect(composer).to_have_value("half a thou")


def test_growing_text_keeps_a_selection(page, project, show):
    show(project.start("@say Select this\n@stream 40 60\n@say The end"))
    page.locator(".message.assistant p").select_text()
    selected = page.evaluate("getSelection().toString()")
    expect(page.locator(".task-head .state")).to_have_text("Finished")
    assert page.evaluate("getSelection().toString()") == selected
    page.evaluate("getSelection().removeAllRanges()")
    expect(page.locator(".message.assistant")).to_contain_text("The end")


def test_a_reload_and_a_second_tab_change_nothing(page, context, project, show):
    task = show(project.start("@stream 40 50\n@run true\n@say The end"))
    expect(page.locator(".message.assistant").first).to_contain_text("[1 ")
    page.reload()
    other = context.new_page()
    other.goto(page.url)
    texts = [text.strip() for text in task.settled().texts("assistant")]
    for tab in (page, other):
        expect(tab.locator(".message.assistant")).to_have_text(texts)
        expect(tab.locator("li.message")).to_have_count(4)


def test_a_long_watched_turn_keeps_the_page_small_and_loses_nothing(page, project, show):
    task = show(project.run("@say First"))
    task.send("".join(f"@think {number}\n" for number in range(400)) + "@say Last")
    expect(page.locator(".message.assistant").last).to_have_text("Last")
    page.wait_for_function("() => document.querySelectorAll('.message').length <= 300")
    page.get_by_role("button", name="Show earlier messages").click()
    page.locator(".tool-run button").click()
    page.wait_for_function(
        "() => (transcript.scrollTop = 0) || !document.querySelector('[data-older]')", polling=200
    )
    thoughts = page.locator(".message.thinking summary .clip").all_text_contents()
    assert thoughts == [str(number) for number in range(400)]


def test_a_run_of_calls_folds_once_it_is_over(page, project, show):
    task = show(project.start(f"@run true\n@run false\n@write a a\n{HOLD}\n@say All done"))
    expect(page.locator(".message.tool:visible")).to_have_count(4)
    task.release()
    expect(page.locator(".tool-run")).to_have_text("4 steps, 1 failed · Run ×3, Write")
    expect(page.locator(".message.tool:visible")).to_have_count(0)
    page.locator(".tool-run button").click()
    task.send("@say More").settled()
    expect(page.locator(".message.assistant").last).to_have_text("More")
    expect(page.locator(".message.tool:visible")).to_have_count(4)


def test_a_reply_shows_a_worktrees_image_and_can_be_copied(page, context, project, show, repo):
    repo.commit({"a shot.png": PIXEL})
    show(project.run("@say ![Mine](a%20shot.png) ![Not mine](../../../x.png) [Here](README.md:1)"))
    expect(page.locator(".worktree-image")).to_have_count(1)
    expect(page.locator(".worktree-image")).to_have_js_property("naturalWidth", 1)
    context.grant_permissions(["clipboard-read"])
    page.locator(".message.user").hover()
    expect(page.locator(".user > .stamp")).to_have_attribute("data-time", re.compile(r"\d:\d\d"))
    page.locator(".user > .stamp").click()
    assert "![Mine]" in page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("link", name="Here").click()
    expect(page.locator(".viewer > :target")).to_have_text("# Sample")

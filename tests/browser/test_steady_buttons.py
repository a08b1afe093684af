"""A tap or a key never acts on something that has only just come under it."""

import pytest
from playwright.sync_api import expect

from tests.support.reviews import Review, submit

# The page's timers stand still, so the second tap comes "at once" however slow the machine is.
STOP_LONG_TIMERS = """() => {
  const real = setTimeout;
  window.setTimeout = (act, ms, ...rest) => ms > 500 ? 0 : real(act, ms, ...rest);
}"""
REFUSED = "nothing was done"


def aim_at(page, button):
    expect(button).to_be_enabled()
    button.scroll_into_view_if_needed()
    page.evaluate(STOP_LONG_TIMERS)
    box = button.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("by", ["tap", "key"])
def test_accepting_twice_in_the_work_center_accepts_one_review(page, project, instance, by):
    tasks = [project.run(f"@write {name} x\n{submit()}").post("seen") for name in "ab"]
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{instance.url}/work")
    point = aim_at(page, page.get_by_role("button", name="Accept rev 1").first)
    page.keyboard.press("j")
    for _ in range(2):
        page.mouse.click(*point) if by == "tap" else page.keyboard.press("a")
        expect(page.locator("#needs-you .need")).to_have_count(1)
    if by == "tap":
        expect(page.locator(".toast")).to_contain_text(REFUSED)
    else:  # the focus has followed the first task to Ready to land
        expect(page.locator("#ready .need")).to_be_focused()
    assert [Review(task, None)["state"] for task in tasks] == ["accepted", "pending"]


def test_a_double_tap_on_accept_does_not_merge(page, project, instance, repo):
    task = project.run(f"@write a x\n{submit()}")
    page.goto(f"{instance.url}/tasks/{task.id}/review")
    point = aim_at(page, page.get_by_role("button", name="Accept rev 1"))
    page.mouse.click(*point)
    expect(page.get_by_role("button", name="Merge rev 1")).to_be_disabled()
    page.mouse.click(*point)
    expect(page.locator(".toast")).to_contain_text(REFUSED)
    assert task["status"] != "done"


def test_a_double_tap_on_allow_does_not_allow_the_next_command(page, project, instance):
    task = project.start("@run touch one\n@run touch two", permissionMode="ask")
    task.asking()
    page.goto(f"{instance.url}/work")
    point = aim_at(page, page.get_by_role("button", name="Allow"))
    page.mouse.click(*point)
    expect(page.locator(".need")).to_contain_text("touch two")
    page.mouse.click(*point)
    expect(page.locator(".toast")).to_contain_text(REFUSED)
    assert task.changed == {"one": "added"}


def test_a_row_that_slides_under_a_finger_is_not_allowed(page, project, instance):
    first = project.start("@run touch one\n@sleep 300", permissionMode="ask")
    first.asking()
    second = project.start("@run touch two", permissionMode="ask")
    second.asking()
    page.goto(f"{instance.url}/work")
    point = aim_at(page, page.get_by_role("button", name="Allow").first)
    first.post("answer", text="allow")
    expect(page.locator(".need")).to_have_count(1)
    page.mouse.click(*point)
    expect(page.locator(".toast")).to_contain_text(REFUSED)
    assert second["attention"] == ["permission"]


def test_a_double_tap_revokes_one_token(page, instance, new_instance):
    page.goto(f"{instance.url}/settings/access")
    for name in ("Older", "Newer"):
        page.get_by_label("What the token is for").fill(name)
        page.keyboard.press("Enter")
        expect(page.get_by_label(f"Revoke {name}")).to_be_visible()
    page.reload()
    point = aim_at(page, page.get_by_label("Revoke Newer"))
    page.evaluate("performance.now = () => 0")
    page.mouse.click(*point)
    expect(page.get_by_label("Revoke Newer")).to_have_count(0)
    page.mouse.click(*point)
    expect(page.locator(".toast")).to_contain_text(REFUSED)
    expect(page.get_by_label("Revoke Older")).to_be_visible()


def test_a_streaming_reply_leaves_stop_ready(page, project, show):
    task = show(project.start("@stream 3000 20"))
    expect(page.locator(".message.assistant")).to_contain_text("[20 ")
    page.get_by_role("button", name="Stop").click()
    assert task.settled().outcomes == ["stopped"]

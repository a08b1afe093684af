import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_for


@pytest.fixture
def ten(project):
    """Ten finished tasks: one failing, six clean, two in conflict with each other, one empty."""
    project.edit(checkAfterTurn=True, checkCommand="test ! -e broken", checkRetries=0)
    scripts = ["@write broken x", *(f"@write {name}.txt x" for name in "abcdef")]
    scripts += ["@write both.txt one", "@write both.txt two", "@say Nothing to change."]
    needs = ["check_failure", *["ready"] * 8, "finished"]
    pairs = zip(scripts, needs, strict=True)
    return [project.run(script, title=script[1:]).needing(need) for script, need in pairs]


@pytest.mark.parametrize("by", ["keyboard", "touch"])
def test_ten_finished_tasks_to_an_empty_inbox(page, context, instance, repo, ten, by):
    failing, *clean, conflicting, empty = ten
    if by == "touch":
        page = context.browser.new_page(
            viewport={"width": 390, "height": 844},
            has_touch=True,
            storage_state=context.storage_state(),
        )
    page.goto(f"{instance.url}/work")

    def act(task, key, button):
        row = page.locator(f"#need-{task.id}")
        if by == "touch":
            if not row.get_by_role("button", name=button, exact=True).is_visible():
                row.locator("header .hint").tap()
            row.get_by_role("button", name=button, exact=True).tap()
        else:
            expect(row).to_be_focused()
            wait_for(lambda: not row.locator("[aria-disabled]").count(), "its buttons")
            page.keyboard.press(key)
        expect(row).to_have_count(0)

    page.keyboard.press("j")
    act(failing, "c", "Close")
    for task in clean:
        act(task, "l", "Land")
    expect(page.locator(f"#need-{conflicting.id}")).to_contain_text("conflicts", timeout=60_000)
    assert page.evaluate("main.scrollWidth <= innerWidth")
    act(conflicting, "R", "Send back")
    act(empty, "c", "Close")
    conflicting.settled().send("@write both.txt both").settled().with_change(check="passed")
    page.keyboard.press("j")
    page.locator(f"#need-{conflicting.id}").focus()
    act(conflicting, "l", "Land")

    expect(page.locator("#needs")).to_have_text("All clear")
    wait_for(lambda: conflicting["status"] == "done", "the last landing")
    assert [task["status"] for task in ten] == ["cancelled", *["done"] * 9]
    assert (repo.read("both.txt").strip(), len(list(repo.path.glob("?.txt")))) == ("both", 6)
    page.close()


def test_send_back_and_next_and_land_these(page, project, instance):
    first, *rest = (project.run(f"@write {name} x").needing("ready") for name in "abc")
    flagged = project.run("@write yarn.lock x").needing("ready")
    page.goto(f"{instance.url}/work")
    page.keyboard.type("jr@sleep 300\n")
    expect(page.locator(f"#need-{rest[0].id}")).to_be_focused()
    expect(page.get_by_role("region", name="Working")).to_contain_text("Thinking")
    assert first.texts("user")[-1] == "@sleep 300"
    page.get_by_role("button", name="Land the clean 2").click()
    expect(page.locator(".need")).to_contain_text(["dependencies changed"])
    wait_for(lambda: {task["status"] for task in rest} == {"done"}, "both landings")
    assert flagged["status"] == "in_progress"


def test_a_diff_is_read_and_landed_by_keyboard(page, project, instance, repo):
    lines = [f"line {number}" for number in range(30)]
    repo.commit({name: f"{name}\n" for name in "abc"} | {"d": "\n".join(lines)})
    script = "@run sed -i '1i # Header' a b c; seq 3 > uv.lock; "
    script += "sed -i 's/^line [13]$/x/; s/line 25/y/' d"
    task, following = (project.run(each).needing("ready") for each in (script, "@write z x"))
    page.goto(f"{instance.url}/tasks/{task.id}/diff")
    expect(page.locator(".file[open] .path")).to_have_text(["a", "d"])
    expect(page.locator(".file").nth(1)).to_contain_text("line 25")
    page.keyboard.press("v")
    expect(page.locator(".file[open] .path")).to_have_text(["d"])
    for key, text in ((".", "line 1"), (".", "line 3"), (".", "line 25"), (",", "line 3")):
        page.keyboard.press(key)
        expect(page.locator(".removed:focus")).to_have_text(text)
    page.keyboard.press("c")
    expect(page.get_by_role("heading", name="Comment on d")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("J")
    expect(page.locator("summary:focus")).to_contain_text("uv.lock")
    page.keyboard.press("L")
    page.wait_for_url(f"**/tasks/{following.id}/diff")
    assert task["status"] == "done"

"""A page offers only what the server will do, and says a refusal once."""

import pytest
from playwright.sync_api import expect

from tests.support.chains import ChainHandle, writes
from tests.support.reviews import submit


@pytest.mark.parametrize("pane", ["diff", "review"])
def test_an_acceptance_that_must_be_carried_lands_from_either_tab(page, project, instance, pane):
    task = project.run(f"@write plan.md # Plan\n{submit(path='plan.md')}")
    page.goto(f"{instance.url}/tasks/{task.id}/review")
    page.get_by_role("button", name="Accept rev 1").click()
    expect(page.locator(".decision")).to_contain_text("Accepted.")
    task.send(f"@write a.txt a\n{submit()}").settled()
    code = task.get("reviews")["requests"]
    code = next(each["id"] for each in code if each["state"] == "pending")
    page.goto(f"{instance.url}/tasks/{task.id}/review?reviewRequestId={code}")
    page.get_by_role("button", name="Accept rev 1").click()
    expect(page.locator(".decision")).to_contain_text("Accepted.")
    page.goto(f"{instance.url}/tasks/{task.id}/{pane}?reviewRequestId={code}")
    button = page.get_by_role("button", name="Confirm and land")
    expect(button).to_be_visible()
    expect(page.get_by_role("button", name="Merge")).to_have_count(0)
    button.click()
    expect(page.locator(".task-head .state")).to_have_text("Merged")
    expect(page.locator(".error:visible")).to_have_count(0)


def test_a_chains_page_shows_its_conflicts_and_a_failed_landing(page, project, instance, repo):
    chain = ChainHandle(project, *map(writes, "abc")).settled()
    project.edit(checkCommand="echo It broke; false")
    chain.post("land", through=chain[2].id)
    other = project.run("@write other x", title="Another")
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{instance.url}/tasks/{other.id}/file?path=other")
    other.worktree.write({"b": "theirs"})
    page.get_by_label("Content of other").fill("edited")
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()

    page.goto(f"{instance.url}/chains/{chain.id}")
    expect(page.locator(".queue-note pre")).to_contain_text("It broke")
    expect(page.locator(".coming-conflict")).to_contain_text("Will conflict with Another, in b")
    page.goto(f"{instance.url}/chains/{chain.id}?through={chain[2].id}")
    expect(page.locator("#land-chain")).to_have_class("button")
    page.get_by_label("More ways to land").click()
    box = page.locator(".merge-bar .menu-list").bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    page.get_by_role("button", name="Rebase the stack on main").click()
    expect(page.locator(".toast")).to_contain_text("latest base")


def test_a_refusal_shows_once(page, project, show):
    show(project.run(f"@write a a\n{submit()}"))
    with page.expect_response("**/merge"):
        page.get_by_role("button", name="Merge into main").click()
    page.wait_for_function("() => !document.querySelector('.htmx-request')")
    expect(page.get_by_text("waits for a decision")).to_have_count(1)


def test_a_failed_check_comes_before_landing(page, project, show):
    project.edit(checkAfterTurn=True, checkCommand="test ! -e a", checkRetries=0)
    show(project.run("@write a a").needing("check_failure"))
    expect(page.locator(".landing .primary")).to_have_text(["Send the failure back"])
    expect(page.locator(".check-run pre")).to_be_visible()
    expect(page.get_by_text("Not checked")).to_have_count(0)

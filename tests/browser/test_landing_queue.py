from playwright.sync_api import expect

from tests.support.reviews import submit


def test_a_suggested_check_is_confirmed_and_a_failure_is_sent_back(
    page, project, repo, show, instance
):
    repo.commit({"Makefile": "test:\n"})
    page.goto(f"{instance.url}/projects/{project.id}/settings")
    page.get_by_role("button", name="Save with make test").click()
    page.wait_for_url(f"**/projects/{project.id}")
    assert project.api.call("GET", project.path)["checkCommand"] == "make test"

    project.edit(checkCommand="echo '<b>Ran</b>'; test ! -e theirs")
    task = show(project.run("@write a a"))
    page.get_by_role("button", name="Run the check").click()
    page.get_by_text("Verified").click()
    expect(page.locator(".check-run pre")).to_have_text("<b>Ran</b>")
    repo.commit({"theirs": "x"})
    page.get_by_role("button", name="Land on main").click()
    expect(page.locator(".queue-note")).to_contain_text("Merged with main, it fails.")
    page.goto(f"{instance.url}/work")
    with page.expect_response("**/send-to-agent"):
        page.get_by_role("button", name="Send to agent").click()
    expect(page.get_by_text("Did not land")).to_be_hidden()
    assert "<b>Ran</b>" in task.settled().texts("user")[-1]


def test_accepted_tasks_are_landed_together_and_reordered(page, project, repo, show, gate):
    project.edit(checkCommand=gate.command)
    for name in "abc":
        show(project.run(f"@write {name} x\n{submit()}", title=f"Add {name}"))
        page.get_by_role("link", name="Review needs you").click()
        page.get_by_role("button", name="Accept rev 1").click()
        expect(page.get_by_role("button", name="Land", exact=True)).to_be_visible()
    page.get_by_role("link", name="Landing queue 3 accepted").click()
    page.get_by_role("button", name="Land 3 accepted").click()
    page.get_by_role("button", name="Move Add c up").click()
    expect(page.locator("ol.entries a")).to_have_text(["Add a", "Add c", "Add b"])
    gate.open()
    expect(page.locator("#landed-entries a")).to_have_text(["Add b", "Add c", "Add a"])
    assert repo.git("ls-files").split() == ["README.md", *"abc"]

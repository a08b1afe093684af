from playwright.sync_api import expect

from tests.support.api import tool


def test_each_refusal_offers_a_way_on(page, instance, project, show, tmp_path):
    for name in ("setup", "agent", "check"):
        (tmp_path / name).mkdir()
    asking = tool(
        "run_outside_sandbox",
        command=f"touch {tmp_path}/agent/a",
        reason="It keeps its cache there",
        path=f"{tmp_path}/agent",
    )
    project.edit(setupCommand=f"touch {tmp_path}/setup/a", checkCommand=f"touch {tmp_path}/check/a")
    show(project.run(f"{asking}\n@write a.txt a"))
    page.get_by_role("button", name=f"Always allow writing {tmp_path}/setup").click()

    expect(page.locator(".question-card.open")).to_contain_text("It keeps its cache there")
    page.get_by_role("button", name="Allow once").click()
    expect(page.locator(".task-head .state")).to_have_text("Ready to land")

    page.get_by_role("button", name="Run the check").click()
    page.get_by_role("button", name="Run it outside once").click()
    expect(page.locator(".check-run .pill")).to_have_text("Verified")
    assert len(list(tmp_path.glob("*/a"))) == 3

    task_page = page.url
    page.goto(f"{instance.url}/projects/{project.id}/settings")
    expect(page.get_by_label("Also writable")).to_have_value(f"{tmp_path}/setup")
    page.get_by_label("Use the sandbox").uncheck()
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url(f"**/projects/{project.id}")
    page.goto(task_page)
    expect(page.get_by_role("link", name="No sandbox")).to_be_visible()

import re
from types import SimpleNamespace

from playwright.sync_api import expect

from tests.browser.conftest import QUIET
from tests.support import chromium
from tests.support.reviews import submit


def test_a_phone_on_plain_http_logs_in_by_password_works_and_is_cut_off(
    browser, new_instance, template, context, repo, machine_env
):
    new_instance.skip_first_migration(template)
    new_instance.env["ORCH_ALLOWED_HOSTS"] = "homebox.test"
    project = new_instance.start().add_project(repo)
    desk = context.new_page()
    desk.goto(new_instance.login_url)
    desk.goto(f"{new_instance.url}/settings/access")
    desk.get_by_label("New password").fill("a long enough phrase")
    desk.get_by_role("button", name="Set", exact=True).click()
    expect(desk.get_by_text("A password is set.")).to_be_visible()

    mapped = [*QUIET, "--host-resolver-rules=MAP homebox.test 127.0.0.1", "--no-proxy-server"]
    path = chromium.find(SimpleNamespace(chromium=browser.browser_type), machine_env)
    with browser.browser_type.launch(executable_path=path, args=mapped) as other:
        phone, url = (
            other.new_page(user_agent="A phone"),
            f"http://homebox.test:{new_instance.port}",
        )
        phone.goto(url)
        phone.get_by_label("Password").fill("a long enough phrase")
        phone.keyboard.press("Enter")
        phone.get_by_role("link", name="New task").click()
        assert phone.evaluate("isSecureContext") is False
        phone.get_by_label("Title").fill("Add a")
        phone.get_by_label("What should the agent do?").fill(f"@write a a\n{submit()}")
        phone.get_by_role("button", name="Start task").click()
        phone.get_by_role("link", name="Review needs you").click()
        phone.get_by_role("button", name="Accept rev 1").click()
        expect(phone.get_by_text("Accepted.", exact=True)).to_be_visible()
        phone.get_by_title("Copy the worktree’s path").click()
        phone.get_by_label("Message", exact=True).press("Control+v")
        expect(phone.get_by_label("Message", exact=True)).to_have_value(
            project.tasks()[0]["worktree"]
        )

        phone.get_by_role("button", name="Terminal", exact=True).click()
        expect(phone.locator("[data-shell]")).to_be_visible()
        desk.reload()
        desk.get_by_role("button", name="Log it out").click()
        expect(phone.get_by_label("Password")).to_be_visible()


def test_a_revoked_browser_loses_its_open_pages_and_the_printed_link_but_not_its_draft(
    page, context, project, show, new_instance
):
    desk = new_instance.logged_in()
    post = new_instance.as_a_browser(desk)
    context.clear_cookies()
    page.goto(new_instance.login_url)  # as a person does, who ends up at our own host name
    show(project.run("@say The secret"))
    page.get_by_label("Message", exact=True).fill("Half a thought")
    hidden = context.new_page()
    hidden.goto(page.url)
    hidden.evaluate(chromium.SET_HIDDEN, True)
    desk.headers["Content-Type"] = "application/x-www-form-urlencoded"
    assert post("/settings/password", "password=a+long+enough+phrase").status_code == 200
    for tab in (page, hidden):
        expect(tab.get_by_label("Password")).to_be_visible()
        expect(tab.locator("body")).not_to_contain_text(re.compile("The secret|login_link"))

    task_url = page.url
    page.goto(new_instance.login_url)
    expect(page.get_by_role("alert")).to_contain_text("no longer valid. Log in with your password.")
    page.get_by_label("Password").fill("a long enough phrase")
    page.get_by_role("button", name="Log in").click()
    page.goto(task_url)
    expect(page.get_by_label("Message", exact=True)).to_have_value("Half a thought")

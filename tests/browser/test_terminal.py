from playwright.sync_api import expect

from tests.support import dev_server
from tests.support.proxy import Proxy


def screen(page):
    return page.locator(".screen .xterm-rows")


def run(page, command):
    page.keyboard.insert_text(command)
    page.keyboard.press("Enter")


def open_shell(page):
    page.get_by_role("button", name="Terminal", exact=True).click()
    expect(page.get_by_role("button", name="Shell 1", exact=True)).to_be_visible()


def test_a_shell_that_is_opened_beside_the_editor_is_the_tasks_too(page, project, instance):
    task = project.run("@write here.txt x")
    page.goto(f"{instance.url}/tasks/{task.id}/file?path=here.txt")
    open_shell(page)
    run(page, "ls")
    expect(screen(page)).to_contain_text("here.txt")


def test_a_shell_runs_in_the_worktree_and_is_intact_after_a_reload(page, project, show):
    task = show(project.run("@write here.txt x"))
    open_shell(page)
    run(
        page,
        r"KEPT=42; ls; echo port=$PORT; printf '\e[31m\346\227'; sleep 0.2; printf '\245\e[0m\n'",
    )
    expect(screen(page)).to_contain_text(f"here.txtport={task['port']}")
    expect(screen(page).locator(".xterm-fg-1")).to_have_text("日")
    page.get_by_role("button", name="New shell").click()
    expect(page.get_by_role("button", name="Shell 2", exact=True)).to_be_visible()
    page.get_by_role("button", name="Shell 1", exact=True).click()

    page.reload()
    expect(screen(page)).to_contain_text("日")
    page.set_viewport_size({"width": 900, "height": 900})
    page.locator(".screen").click()
    run(page, "until [ $(tput cols) -lt 80 ]; do sleep 0.05; done; echo kept=$KEPT")
    expect(screen(page)).to_contain_text("kept=42")
    run(page, "exit")
    expect(page.locator("[data-shell]")).to_have_text(["Shell 2"])
    page.get_by_role("button", name="Close shell 2").click()
    expect(page.locator("[data-shell]")).to_have_count(0)


def test_a_phone_has_the_keys_that_its_keyboard_lacks(page, project, instance):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{instance.url}/projects/{project.id}")
    open_shell(page)
    run(page, "echo rea''dy; cat -vT")
    expect(screen(page)).to_contain_text("ready")
    for key in ("Esc", "Tab", "Up", "Left"):
        page.locator(".soft-keys").get_by_role("button", name=key).click()
    page.keyboard.press("Enter")
    expect(screen(page)).to_contain_text("^[^I^[[A^[[D")
    page.get_by_role("button", name="Ctrl").click()
    page.keyboard.type("c")
    expect(screen(page)).to_contain_text("^C")
    run(page, "echo $((6 * 7))x")
    expect(screen(page)).to_contain_text("42x")


def test_a_draft_and_a_shell_survive_a_proxy_that_drops_idle_and_dead_connections(
    page, project, instance
):
    task = project.run()
    with Proxy(instance.port) as proxy:
        proxy.idle_limit = 13
        page.goto(
            instance.login_url.replace(instance.url, f"http://localhost:{proxy.server_address[1]}")
        )
        page.locator(f"#row-{task.id} a").click()
        page.get_by_label("Message", exact=True).fill("A draft")
        open_shell(page)
        page.wait_for_timeout(14_000)
        assert [
            each for each in proxy.idled_out if b"/terminal" in each or b"/stream" in each
        ] == []
        run(page, "sleep 1; echo whi''le away")
        expect(screen(page)).to_contain_text("away")
        proxy.idle_limit = 0.2
        expect(page.locator(".screen[data-offline]")).to_be_visible()
        proxy.idle_limit = None
        expect(page.locator(".screen:not([data-offline])")).to_be_visible()
        expect(screen(page)).to_contain_text("while away")
        assert screen(page).inner_text().count("while away") == 1
        expect(page.get_by_label("Message", exact=True)).to_have_value("A draft")


def test_two_tasks_are_previewed_at_once_and_neither_gets_anything_of_ours(
    page, project, show, instance
):
    project.edit(devCommand=dev_server.COMMAND)
    tasks = [project.run(f"@write README.md {word}", title=word) for word in ("Red", "Blue")]
    for task in tasks:
        show(task)
        page.get_by_role("link", name="Preview").click()
        page.get_by_role("button", name="Start dev").click()
        expect(page.frame_locator("iframe").locator("h1")).to_have_text(task["title"])
    page.get_by_role("button", name="Log", exact=True).click()
    # In a span of its own, since it is green.
    expect(screen(page).get_by_text("Ready", exact=True)).to_be_visible()
    page.get_by_role("link", name="side by side").click()
    for word in ("Red", "Blue"):
        expect(page.frame_locator(f"iframe[title^={word}]").locator("h1")).to_have_text(word)

    frame = page.frames[1]
    assert "cookie" not in frame.evaluate("fetch('/echo').then(reply => reply.json())")
    attempt = (
        "url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'}).catch(() "
        "=> {})"
    )
    frame.evaluate(attempt, f"{instance.url}{tasks[0].path}/services/dev/stop")
    assert tasks[0].service()["state"] == "running"


def test_a_private_preview_opens_through_our_own_port(context, new_instance, template, repo):
    new_instance.skip_first_migration(template)
    new_instance.env["ORCH_SERVICE_HOSTS"] = "1"
    task = new_instance.start().add_project(repo, devCommand=dev_server.COMMAND).run()
    task.serving()
    page = context.new_page()
    page.goto(new_instance.login_url)
    page.goto(f"{new_instance.url}/tasks/{task.id}/preview")
    expect(page.frame_locator("iframe").locator("h1")).to_have_text("# Sample")
    assert (
        page.frames[1].url == f"http://t{task.id}-dev--orchestrator.localhost:{new_instance.port}/"
    )
    assert "cookie" not in page.frames[1].evaluate("fetch('/echo').then(reply => reply.json())")


def test_an_agents_link_to_a_local_server_carries_no_cookie_of_ours(page, project, show):
    task = project.edit(devCommand=dev_server.COMMAND).run()
    link = f"[the app](http://127.0.0.1:{task.serving()['port']}/echo)"
    show(task.send(f"@say {link}").settled())
    with page.context.expect_event("response", lambda each: each.url.endswith("/echo")) as reply:
        page.locator(".assistant").get_by_role("link", name="the app").click()
    assert "cookie" not in reply.value.json()


def test_a_server_at_the_address_that_was_printed_gets_no_cookie_of_ours(context, instance, repo):
    task = instance.add_project(repo, devCommand=dev_server.COMMAND).run()
    port, page = task.serving()["port"], context.new_page()
    page.goto(instance.login_url)
    page.goto(f"{instance.url}/tasks/{task.id}/preview")  # as from a bookmark
    assert page.url == f"http://orchestrator.localhost:{instance.port}/tasks/{task.id}/preview"
    expect(page.frame_locator("iframe").locator("h1")).to_have_text("# Sample")
    for host in ("127.0.0.1", "localhost"):
        assert "cookie" not in page.goto(f"http://{host}:{port}/echo").json()


def test_an_open_drawer_moves_to_the_worktree_as_the_task_starts_and_says_where_it_is(
    page, project, show, repo, gate
):
    repo.hook("post-checkout", gate.command)
    task = show(project.edit(devCommand=dev_server.COMMAND).create("@write here.txt x"))
    open_shell(page)
    page.set_viewport_size({"width": 390, "height": 844})
    place = page.locator("#drawer-place")
    expect(place).to_be_visible()
    expect(place).to_contain_text("In your own checkout")
    task.send()
    gate.reached()
    expect(page.locator("[data-shell]")).to_have_count(0)
    gate.open()
    expect(place).to_have_text("In the task’s worktree")
    page.locator("#drawer").get_by_role("button", name="Start dev").click()
    task.settled().service(listening=True)
    page.get_by_role("button", name="New shell").click()
    expect(page.locator("[data-shell]")).to_have_count(1)
    run(page, "ls")
    expect(screen(page)).to_contain_text("here.txt")

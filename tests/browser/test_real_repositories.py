from playwright.sync_api import expect

from tests.support.chains import ChainHandle, writes
from tests.support.shapes import CONVENTIONAL


def test_a_sync_asks_for_a_message_then_for_a_side_and_can_be_undone(page, project, repo, show):
    repo.hook("commit-msg", CONVENTIONAL)
    task = project.edit(setupCommand="touch built.txt").run("@run printf '\\0ours' > 'a b&é.bin'")
    repo.commit({"a b&é.bin": "\0theirs"}, "feat: theirs")
    show(task)
    page.get_by_role("button", name="Sync").click()
    expect(page.locator(".merge-bar .error")).to_contain_text("Start it with feat")
    page.keyboard.type("feat: redraw it")
    page.get_by_role("button", name="Sync").click()

    expect(page.locator(".conflicts")).to_contain_text("This task added it, and main added it")
    page.get_by_role("button", name="Abort").click()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Keep this task’s").click()
    expect(page.locator(".conflicts")).to_contain_text("No conflict is left")
    page.get_by_role("button", name="Complete").click()

    page.get_by_text("1 file left out").click()
    page.get_by_role("button", name="Include").click()
    expect(page.locator(".file .path")).to_have_text(["a b&é.bin", "built.txt"])
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_role("heading", name="Merged into main")).to_be_visible()
    assert (repo.read("a b&é.bin"), repo.git("log", "-1", "--format=%s")) == (
        "\0ours",
        "feat: redraw it",
    )


def test_a_taken_stash_is_put_back_from_the_work_center(page, instance, project, repo):
    repo.write({"README.md": "precious\n"})
    repo.git("stash")
    project.run("@run git stash; git stash pop")
    page.goto(f"{instance.url}/work")
    page.get_by_role("button", name="Put back").click()
    expect(page.get_by_role("button", name="Put back")).to_have_count(0)
    assert repo.git("show", "stash:README.md") == "precious"


def test_a_step_that_could_not_be_committed_goes_on_with_the_persons_message(
    page, project, repo, show
):
    repo.hook("pre-commit", "exit 1")
    chain = ChainHandle(project, writes("a")).settled("paused")
    repo.hook("pre-commit", "exit 0")
    show(chain[1])
    page.get_by_placeholder("Commit message (optional)").fill("feat: add a")
    page.get_by_role("button", name="Continue the chain").click()
    expect(page.get_by_role("button", name="Continue the chain")).to_have_count(0)
    assert chain.settled()[1].worktree.git("log", "-1", "--format=%s") == "feat: add a"

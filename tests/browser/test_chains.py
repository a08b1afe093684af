from playwright.sync_api import expect

from tests.support.api import tool
from tests.support.chains import ChainHandle, writes


def test_a_typed_chain_of_real_clis_runs_to_a_merge(page, project, instance, repo):
    page.goto(f"{instance.url}/projects/{project.id}")
    page.get_by_role("link", name="New chain").click()
    for number, (name, agent) in enumerate(
        zip("abc", ("claude", "codex", "claude"), strict=True), 1
    ):
        page.get_by_role("textbox", name=f"Step {number}", exact=True).fill(
            f"Add {name}\n{writes(name)}"
        )
        page.get_by_label(f"Agent and model for step {number}", exact=True).select_option(agent)
    page.get_by_role("button", name="Start the chain").click()
    for number in range(3):
        expect(page.locator(".step.complete").nth(number)).to_be_visible()
    expect(page.locator(".step .prose")).to_have_text(["Wrote a", "Wrote b", "Wrote c"])
    expect(page.locator(".chain-card")).to_contain_text("Ready to review · 3 of 3")
    expect(page.locator("#needs")).to_have_text("1 needs you")
    expect(page.locator(".file summary")).to_contain_text("same edit in 3 files")
    page.get_by_role("button", name="Merge all").click()
    expect(page.locator(".step .state")).to_have_text(["Merged"] * 3)
    assert repo.git("ls-files").split() == ["README.md", "a", "b", "c"]


def test_a_step_is_read_alone_sent_back_and_merged_through_on_a_phone(
    page, project, instance, repo
):
    chain = ChainHandle(project, *map(writes, "ab")).settled()
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{instance.url}/chains/{chain.id}")

    def choose(number, action):
        page.get_by_label(f"Actions for step {number}").click()
        page.get_by_role("button", name=action).click()

    expect(page.locator(".task-list")).to_be_hidden()
    choose(2, "Show its own changes")
    expect(page.locator(".file .path")).to_have_text(["b"])
    choose(1, "Review through this step")
    expect(page.locator(".file .path")).to_have_text(["a"])
    page.locator(".file .added").click(position={"x": 20, "y": 8})
    page.get_by_role("textbox", name="Comment").fill("This line")
    page.get_by_role("button", name="Add comment").click()
    expect(page.locator(".added + .comment")).to_contain_text("This line")
    choose(1, "Send back")
    page.get_by_label("Feedback").fill(writes("a", "fixed"))
    page.get_by_role("dialog").get_by_role("button", name="Send back").click()
    expect(page.locator(".file .added")).to_have_text("fixed")
    page.get_by_role("button", name="Merge through step 1").click()
    expect(page.locator(".step .state")).to_have_text(["Merged", "Complete"])
    assert (repo.read("a"), "This line" in chain[1].texts("user")[-1]) == ("fixed\n", True)
    assert page.evaluate("main.scrollWidth") <= 390


def test_suggestions_become_a_chain_whose_pause_is_continued_from_the_step(page, project, show):
    show(project.run("\n".join(tool("suggest_task", title=title) for title in ("One", "Two"))))
    page.locator("#tray .for-all summary").click()
    page.locator("#tray").get_by_role("button", name="Make a chain").click()
    page.get_by_label("Actions for step 2").click()
    page.get_by_role("button", name="Move up").click()
    expect(page.locator(".step .title")).to_have_text(["1. Two", "2. One"])
    page.get_by_role("button", name="Start step 1").click()
    expect(page.locator(".chain-card")).to_contain_text("without calling the step complete")
    page.get_by_role("link", name="1. Two").click()
    page.get_by_role("button", name="Continue the chain").click()
    expect(page.locator(".chain-card")).to_contain_text("1 of 2")

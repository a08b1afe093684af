import pytest
from playwright.sync_api import expect

from tests.support import REAL_CLIS
from tests.support.reviews import Review, submit


@pytest.fixture
def open_review(page, project, instance):
    def open_review(script=None, **options):
        task = project.run(script or f"@write a.txt one\n{submit()}", **options).post("seen")
        page.goto(f"{instance.url}/tasks/{task.id}/review")
        return Review(task, instance.as_a_browser())

    return open_review


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_submit_request_changes_resubmit_accept_and_merge(page, project, show, repo, agent):
    task = show(project.create(f"@write a.txt one\n@write b.txt b\n{submit()}", agent=agent))
    tab = page.get_by_role("navigation", name="Tabs").get_by_role("link", name="Review")
    expect(tab).to_have_count(0)
    task.send()
    expect(tab).to_contain_text("needs you")
    tab.click()
    panel, review = page.locator(".review-panel"), Review(task.settled(), None)
    expect(panel.get_by_role("list", name="Validation")).to_contain_text(
        "npm test passed Unverified"
    )
    panel.get_by_role("button", name="Mark as viewed").last.click()
    expect(panel.locator(".viewed-holder button").last).to_have_accessible_name(
        "Mark as not viewed"
    )
    panel.locator(".added").first.click(position={"x": 20, "y": 8})
    page.get_by_role("textbox", name="Comment").fill("Make it two")
    page.get_by_role("button", name="Add comment").click()
    expect(panel.locator(".added + .comment")).to_contain_text("Make it two")

    panel.get_by_role("button", name="Request changes").click()
    panel.get_by_label("Feedback").fill(
        f"@run echo two > a.txt\n{submit(of=review, expectedVersion=2)}"
    )
    panel.get_by_role("button", name="Send").click()
    expect(panel.get_by_role("heading", name="revision 2")).to_be_visible()
    assert "a.txt:1\n```\none\n```\nMake it two" in task.settled().texts("user")[-1]
    expect(panel.locator(".viewed-holder button").last).to_have_accessible_name(
        "Mark as not viewed"
    )
    panel.get_by_label("What to show").select_option(label="Since revision 1")
    expect(panel.locator(".file .path")).to_have_text(["a.txt"])
    expect(panel.locator(".removed, .added")).to_have_text(["one", "two"])
    expect(panel.get_by_role("button", name="Mark as viewed")).to_have_count(0)

    panel.get_by_role("button", name="Accept rev 2").click()
    panel.get_by_role("button", name="Merge rev 2").click()
    expect(panel.get_by_role("status")).to_contain_text("Accepted, and landed on main.")
    assert (repo.read("a.txt"), task["status"]) == ("two\n", "done")
    expect(page.get_by_label("Message", exact=True)).to_have_value("")


def test_a_lost_reply_is_retried_with_its_key_and_a_refusal_keeps_the_feedback(page, open_review):
    review, keys = open_review(), []
    answers = [
        lambda route: route.abort(),
        lambda route: route.fulfill(status=503, body="Down"),
        lambda route: route.continue_(),
    ]

    def answer(route):
        keys.append(route.request.post_data_json["idempotencyKey"])
        answers[len(keys) - 1](route)

    page.route("**/actions", answer)
    page.get_by_role("button", name="Request changes").click()
    page.get_by_label("Feedback").fill("Not yet")
    page.get_by_role("region", name="Decision").get_by_role("button", name="Send").click()
    outcome = page.locator("[data-outcome]")
    expect(outcome).to_contain_text("Unknown result")
    expect(outcome.get_by_role("button", name="Retry")).to_be_disabled()
    outcome.get_by_label("May duplicate").check()
    outcome.get_by_role("button", name="Retry").click()
    expect(outcome).to_contain_text("Status 503")
    expect(page.get_by_label("Feedback")).to_have_value("Not yet")
    outcome.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("region", name="Decision")).to_contain_text(
        "The feedback was delivered."
    )
    assert (len(set(keys)), len(review.actions)) == (1, 1)


def test_a_review_that_moved_offers_only_dismiss_and_then_the_ways_on(page, open_review):
    review = open_review()
    expect(page.get_by_role("button", name="Accept rev 1")).to_be_visible()
    page.wait_for_load_state("load")
    page.route("**/review-panel*", lambda route: route.abort())
    review.task.worktree.write({"b.txt": "b"})
    page.get_by_role("button", name="Accept rev 1").click()
    expect(page.locator("[data-outcome] button:visible")).to_have_text(["Dismiss"])
    page.unroute("**/review-panel*")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("button", name="Open the Diff tab")).to_be_disabled()
    page.get_by_role("button", name="Review the current work").click()
    page.get_by_role("button", name="Accept rev 2").click()
    expect(page.get_by_role("region", name="Decision")).to_contain_text("Accepted.")

    review.task.send("@say More").settled()
    page.set_viewport_size({"width": 390, "height": 844})
    page.get_by_role("button", name="Ask agent to resubmit").click()
    expect(page.get_by_label("Message", exact=True)).to_be_focused()
    page.get_by_role("link", name="Review", exact=True).click()
    page.get_by_text("Revisions").click()
    page.get_by_role("button", name="Revision 1").click()
    expect(page.get_by_role("region", name="Summary")).to_contain_text("Superseded")
    page.get_by_role("button", name="Go to the current revision").click()
    expect(page.get_by_role("region", name="Decision")).to_contain_text(
        "Accepted, and still the same"
    )


def test_feedback_in_doubt_is_retried_only_after_the_tick(page, open_review):
    review = open_review().do("request_changes", reason="@fail 500")
    retry = page.get_by_role("button", name="Retry delivery")
    expect(retry).to_be_disabled()
    page.get_by_label("The agent may receive this twice").check()
    with page.expect_response("**/actions"):
        retry.click()
    assert (
        review.actions[-1]["reason"]
        == "Retry acknowledged: the agent may receive this feedback twice."
    )


def test_the_person_opens_a_review_of_a_document_and_reads_it_both_ways(page, project, show):
    show(project.run("@write plan.md # The <b>plan</b>"))

    def open_form():
        page.get_by_label("More actions").click()
        page.get_by_role("button", name="Open a review of this work").click()

    open_form()
    page.get_by_role("textbox", name="Note").fill("Half a thought")
    page.keyboard.press("Escape")
    open_form()
    expect(page.get_by_role("textbox", name="Note")).to_have_value("Half a thought")
    page.get_by_label("Markdown file").fill(" plan.md ")
    page.get_by_role("button", name="Open the review").click()
    expect(page.locator(".document h1")).to_have_text("The <b>plan</b>")
    page.get_by_role("button", name="Source and comments").click()
    expect(page.locator(".review-panel .lines code")).to_have_text("# The <b>plan</b>")


def test_the_work_center_accepts_waives_and_opens_at_the_summary(page, project, instance):
    tasks = [project.run(f"@write {name} x\n{submit()}").post("seen") for name in "abc"]
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{instance.url}/work")
    page.get_by_role("button", name="Accept rev 1").first.click()
    expect(page.locator("#needs-you .need")).to_have_count(2)
    page.get_by_role("button", name="Waive…").first.click()
    page.get_by_label("Why waive it?").first.fill("Trivial")
    page.get_by_role("button", name="Waive", exact=True).click()
    expect(page.locator("#needs-you .need")).to_have_count(1)
    expect(page.locator("#ready .need")).to_have_count(2)
    assert [Review(task, None)["state"] for task in tasks] == ["accepted", "waived", "pending"]
    page.get_by_role("link", name="Review implementation").click()
    expect(page.get_by_role("heading", name="implementation, revision 1")).to_be_focused()


def test_a_filter_that_hides_files_shows_in_the_review_and_outlives_a_reload(page, open_review):
    open_review(f"@write a.txt a\n@write b.txt b\n{submit()}")
    tabs, panel = page.get_by_role("navigation", name="Tabs"), page.locator(".review-panel")
    expect(panel.locator(".file .path")).to_have_count(2)
    tabs.get_by_role("link", name="Diff").click()
    page.locator("[data-panel=diff]").get_by_label("Filter files").fill("b.t")
    tabs.get_by_role("link", name="Review").click()
    for _ in range(2):
        expect(panel.get_by_text("1 of 2 files")).to_be_visible()
        expect(panel.get_by_label("Filter files")).to_have_value("b.t")
        page.reload()
    page.route("**q=broken*", lambda route: route.fulfill(status=500))
    panel.get_by_label("Filter files").fill("broken")
    expect(page.locator(".toast")).to_contain_text("500")

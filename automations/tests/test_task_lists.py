import pytest

from automations.task_lists import parse
from tests.support.waiting import wait_for


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("- One\n* Two\n\n+ Three", ["One", "Two", "Three"]),
        ("Tonight:\n 9. One\n10) Two\n• Três", ["One", "Two", "Três"]),
        ("# Backlog\n- [ ] One\n- [x] Done\n    why\n[ ] Two\n☐ Three", ["One", "Two", "Three"]),
        ("One\n\n2 cents is Two\n  - a detail", ["One", "2 cents is Two\n\n- a detail"]),
        ("- One\n\tmore\n\n\t- and\n- Two\nwraps", ["One\n\nmore\n\n- and", "Two\n\nwraps"]),
        ("- One\n```\n- code\n```\n-\n---", ["One\n\n```\n- code\n```"]),
        ("Tonight:\n  - One\n  - Two", ["One", "Two"]),
    ],
)
def test_lists_as_people_write_them(text, wanted):
    assert [each.description for each in parse(text).items] == wanted


@pytest.mark.parametrize("start", ["together", "chain", "later"])
def test_a_list_is_started_together_as_a_chain_or_later(project, api, start):
    body = {"text": "\ufeff1. One\r\n   @write a x\r\n\r\n2. Two\r\n", "start": start}
    made = api.call("POST", f"{project.path}/task-list", body)["taskIds"]
    one, two = project.tasks()
    assert (made, one["description"], two["title"]) == (
        [one.id, two.id],
        "One\n\n@write a x",
        "Two",
    )
    if start != "later":
        wait_for(lambda: one.outcomes == ["ok"])
    assert bool(two.outcomes) == (start == "together")


def test_a_bad_list_makes_no_task(project, api):
    for body in ({"text": "- [x] Done"}, {"text": "- a\n" * 101}, {"text": "a", "model": "none"}):
        assert api.request("POST", f"{project.path}/task-list", body).status_code == 400
    assert project.tasks() == []


def test_a_saved_prompt_is_in_the_menu_and_the_form(project, api, browser_client):
    body = {"title": "Tidy up", "description": "Remove <dead> code", "permissionMode": "plan"}
    saved = api.call("POST", f"{project.path}/prompts", body | {"forAll": True})
    menu = browser_client.get(f"/projects/{project.id}/completions?of=commands").json()["choices"]
    assert (saved["projectId"], menu[0]) == (
        None,
        ["tidy-up", "Saved prompt", "Remove <dead> code"],
    )
    page = browser_client.get(f"/projects/{project.id}/new?prompt={saved['id']}").text
    assert "Remove &lt;dead&gt; code</textarea>" in page
    assert '<option value="plan" selected>' in page
    assert api.call("DELETE", f"{project.path}/prompts/{saved['id']}") == {"prompts": []}

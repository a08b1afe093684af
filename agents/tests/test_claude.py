"""What only Claude Code's driver has to work out for itself."""

import json

import pytest

from agents import registry
from agents.contract import Mode
from agents.events import Spent, Verdict
from agents.run import Asked


@pytest.fixture
def driver():
    return registry.get("claude")


@pytest.mark.parametrize(
    ("tool", "arguments", "title", "diff"),
    [
        ("Write", {"content": "new\n"}, "Overwrite", "@@ -1,3 +1 @@\n-a\n-b\n-a\n+new\n"),
        ("Edit", {"old_string": "b\n", "new_string": ""}, "Edit", "@@ -1,3 +1,2 @@\n a\n-b\n a\n"),
        (
            "Edit",
            {"old_string": "a", "new_string": "c", "replace_all": True},
            "Edit every match",
            "@@ -1,3 +1,3 @@\n-a\n+c\n b\n-a\n+c\n",
        ),
    ],
)
def test_an_approval_shows_what_becomes_of_the_file(start, worktree, tool, arguments, title, diff):
    worktree.write({"a.txt": "a\nb\na\n"})
    file = {"file_path": str(worktree.path / "a.txt")}
    script = f"@tool Read {json.dumps(file)}\n@tool {tool} {json.dumps(file | arguments)}"
    asked = (turn := start(script, mode=Mode.ASK)).until(Asked)
    turn.run.answer(asked.ask_id, Verdict(False))
    turn.succeed()
    assert (asked.about.use.title, asked.about.use.diff) == (title, diff)


def test_a_turn_has_a_price_though_an_earlier_one_had_none(start):
    first = start("Hello", model="home-made-7b").succeed()
    [spent] = start("Again", model="sonnet", session=first.session).succeed().all(Spent)
    assert spent.cost > 0

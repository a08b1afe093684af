"""Always allow."""

import pytest

from agents import rules, shell_words, tool_use
from tests.support import REAL_CLIS


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_a_rule_covers_its_command_and_nothing_joined_to_it(project, model, agent):
    script = "@run touch a\n@run touch a\n@run touch a; touch b"
    task = project.start(script, agent=agent, permissionMode="ask")
    assert task.asking()["card"]["rule"] == "touch a"
    task.post("answer", text="allow", remember="task")
    assert task.asking()["card"]["use"]["detail"] == "touch a; touch b"
    task.post("answer", text="deny").settled()
    assert list(task.changed) == ["a"]
    assert [each["tool"]["state"] for each in task.messages("tool")] == ["ok", "ok", "denied"]


def test_a_rule_holds_for_its_task_or_its_project_until_it_is_removed(project, api):
    def start():
        return project.start("@run git status\n@run git status -s", permissionMode="ask")

    first, second, third = start(), start(), start()
    for task in (first, second, third):
        assert task.asking()["card"]["rule"] == "git status …"
    first.post("answer", text="allow", remember="task").settled()
    assert second.asking()
    second.post("answer", text="allow", remember="project")
    assert (third.settled().outcomes, start().settled().messages("card")) == (["ok"], [])
    own, shared = api.call("GET", f"{project.path}/rules")["rules"]
    assert (own["taskId"], shared["taskId"]) == (first.id, None)
    api.call("DELETE", f"{project.path}/rules/{shared['id']}")
    assert start().asking()


def test_leaving_the_sandbox_is_asked_about_each_time(project, tmp_path):
    task = project.start(f"@write a.txt x\n@write {tmp_path}/b x", permissionMode="ask")
    task.asking()
    assert task.refusal("answer", 400, text="deny", remember="task")["code"] == "invalid"
    assert "rule" not in task.post("answer", text="allow", remember="project").asking()["card"]
    assert task.refusal("answer", text="allow", remember="task")["code"] == "cannot_remember"


def test_only_plain_arguments_are_covered():
    def rule(line):
        return rules.for_use(tool_use.command(line), "")

    assert rule("npm test") == rule("npm test -- --grep 'a; b' \"c | d\"")
    tails = ["; x", " && x", " | x", " & x", "\nx", " $(x)", " `x`", " > x", ' "$(x)"', " <(x)"]
    for line in [*(f"npm test{tail}" for tail in tails), "A=1 npm test", "npm test:x", "npm t"]:
        assert rule(line).pattern == line
    assert rule("rm a") != rule("rm a b")
    for line in ("git diff --output=/tmp/a", "go test -exec sh"):
        assert rule(line).pattern == line


def test_an_edit_of_an_allowed_path_outside_the_worktree_has_no_rule():
    def rule(paths):
        return rules.for_use(tool_use.describe(tool_use.ToolKind.EDIT, "Edit", paths), "")

    assert rule("a/b, c → d")
    assert not any(map(rule, ["/opt/cache", "a, /opt/cache", "a → /opt/cache"]))


def test_only_pipelines_of_readers_count_as_reading():
    assert all(map(shell_words.only_reads, ["grep -rn 'a|b' . | head -3", "git log --oneline"]))
    writers = ["grep a > b", "cat a | tee b", "find . -delete", "git diff --output=a", "ls; rm a"]
    assert not any(map(shell_words.only_reads, [*writers, "rg --pre=sh a", "git push", "ls | "]))
    assert not shell_words.only_reads("git grep -iO'touch z' x")

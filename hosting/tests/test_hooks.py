from agents import tools
from tasks import hooks
from worktrees import hooks as worktree_hooks


def test_no_hook_is_left_without_an_entry():
    lists = {**vars(hooks), **vars(worktree_hooks)}
    assert [name for name, value in lists.items() if value == []] == []


def test_agents_are_offered_these_tools():
    assert [tool.spec.name for tool in tools.REGISTRY] == [
        "ask_user",
        "suggest_task",
        "update_task",
        "list_tasks",
        "submit_review",
        "get_review",
        "withdraw_review",
        "complete_step",
        "expose_service",
    ]

from agents import tools
from tasks import hooks


def test_every_hook_has_its_entries():
    def names(entries):
        return [f"{each.__module__.rpartition('.')[2]}.{each.__name__}" for each in entries]

    lists = {name: names(value) for name, value in vars(hooks).items() if isinstance(value, list)}
    assert lists == {
        "ATTENTION": [
            "sources.open_cards",
            "sources.failed_turns",
            "sources.failing_checks",
            "sources.new_agent_edits",
            "sources.unseen_work",
        ],
        "WAITS": [
            "sources.turns_in_line",
            "sources.clocks",
            "sources.blockers",
            "sources.pull_requests",
        ],
        "PROMPT_SECTIONS": ["suggestions.paragraph"],
        "AFTER_TURN": ["tallies.count_turn", "suggestions.sum_up"],
        "DUTIES": ["scheduling.start_due", "actions.wake_due", "writeups.start_waiting"],
    }


def test_agents_are_offered_these_tools():
    assert [tool.spec.name for tool in tools.REGISTRY] == [
        "ask_user",
        "suggest_task",
        "update_task",
        "list_tasks",
    ]

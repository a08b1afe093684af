from agents import tools
from tasks import hooks

EXPECTED = {
    "ATTENTION": (
        "open_cards pending_reviews failed_landings queued_chains unfinished_cleanups "
        "failed_turns shared_changes lost_workers "
        "failing_checks new_agent_edits unseen_work chain_items"
    ),
    "WAITS": (
        "turns_in_line queued_landings clocks blockers pull_requests held_starts "
        "unsatisfied_reviews steps_in_line"
    ),
    "PROMPT_SECTIONS": "paragraph paragraph briefing port_paragraph",
    "AFTER_TURN": "count_turn sum_up look_again settle_turn judge_turn",
    "GUARDS": "require_reviews keep_in_order",
    "INTENTS": "note_intent hold_chain keep_comments drop_when_leaving",
    "HOLDS": "held_tasks",
    "BEFORE_LANDING": "require_accepted_head",
    "AFTER_LANDING": "look_again note_landing record_steps note_landing",
    "BEFORE_REMOVAL": "remove_all_in end_all_in",
    "PANES": "pane preview_pane",
    "MENU_ENTRIES": "reviews/open.html#entry",
    "BANNERS": "chains/parts.html#banner",
    "WAYS_TO_START": "chains/parts.html#from-tasks",
    "ABOVE_THE_DIFF": "landing_queue/parts.html#of-the-task verification/result.html#of-the-diff",
    "DUTIES": (
        "start_due wake_due start_waiting scan_due start_due deliver_due settle_armed "
        "finish_pending advance_due advance_due"
    ),
}


def test_every_hook_has_its_entries():
    def names(entries):
        return [getattr(each, "__name__", each) for each in entries]

    lists = {name: names(value) for name, value in vars(hooks).items() if isinstance(value, list)}
    assert lists == {name: entries.split() for name, entries in EXPECTED.items()}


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

"""Every place where a lower app calls a higher one, in the order of the calls."""

from agents import actions as agent_actions
from agents import tools
from automations import night_shifts, schedule_runs
from chains import advancing as chain_advancing
from chains import attention as chain_attention
from chains import guard as chain_guard
from chains import revising
from chains import tools as chain_tools
from landing import attention as landing_attention
from landing import coming_conflicts, inbox, queue, turn_checks
from landing import guard as landing_guard
from landing.local import recovery
from orchestrator.core import git
from planning import scheduling, suggestions
from planning import tools as planning_tools
from projects import actions as project_actions
from reviews import applicability, cleanups, feedback
from reviews import attention as review_attention
from reviews import guard as review_guard
from reviews import tools as review_tools
from services import actions as service_actions
from services import tools as service_tools
from services import views as service_views
from tasks import (
    attempts,
    attention_sources,
    budgets,
    events,
    hooks,
    sandbox_tool,
    tallies,
    terminal_sessions,
    transcript,
)
from tasks.turns import failures, handoffs
from terminal import shells
from worktrees import bases, git_safeguards
from worktrees import hooks as worktree_hooks


def connect() -> None:
    git.SAFEGUARDS += [git_safeguards.for_command]
    tools.REGISTRY += [
        *planning_tools.TOOLS,
        *review_tools.TOOLS,
        chain_tools.COMPLETE_STEP,
        service_tools.EXPOSE_SERVICE,
        sandbox_tool.RUN_OUTSIDE_SANDBOX,
    ]
    agent_actions.AFTER_RECONNECT += [failures.resume_after_reconnect]
    project_actions.AFTER_BASE_CHANGE += [bases.follow_new_base]
    worktree_hooks.ON_CHANGE += [events.publish_checkout]
    worktree_hooks.ON_NOTICE += [transcript.add_checkout_notice]

    hooks.ATTENTION += [  # the most pressing kind first
        attention_sources.open_cards,
        review_attention.pending_reviews,
        landing_attention.failed_landings,
        landing_attention.queued_chains,
        landing_attention.unfinished_cleanups,
        schedule_runs.needs,
        attention_sources.paused_turns,
        attention_sources.failed_turns,
        attention_sources.shared_changes,
        attention_sources.lost_workers,
        landing_attention.forge_outages,
        landing_attention.pull_requests,
        attempts.to_compare,
        inbox.failed_checks,
        attention_sources.new_agent_edits,
        inbox.ready_work,
        attention_sources.unseen_work,
        chain_attention.chain_items,
    ]
    hooks.WAITS += [
        attention_sources.turns_in_line,
        landing_attention.queued_landings,
        inbox.checks_under_way,
        attention_sources.timed_waits,
        attention_sources.blockers,
        landing_attention.open_pull_requests,
        scheduling.held_starts,
        night_shifts.waits,
        review_attention.unsatisfied_reviews,
        chain_attention.steps_in_line,
    ]

    hooks.PROMPT_SECTIONS += [
        sandbox_tool.paragraph,
        suggestions.paragraph,
        review_tools.paragraph,
        chain_tools.briefing,
        service_tools.port_paragraph,
    ]
    hooks.TURN_HOLDS += [
        ("the summary of the last session", handoffs.tasks_awaiting_a_summary),
        ("the merge to finish", recovery.tasks_being_landed),
        ("you to leave its session in the terminal", terminal_sessions.held_tasks),
    ]
    hooks.BUDGETS += [budgets.of_task, night_shifts.budget_of, budgets.of_today]
    hooks.AFTER_TURN += [
        tallies.count_turn,
        suggestions.add_turn_summary,
        coming_conflicts.scan_after_turn,
        feedback.settle_turn,
        chain_advancing.judge_turn,
        turn_checks.after_turn,
    ]
    hooks.AFTER_FILES_CHANGE += [coming_conflicts.request_scan]

    hooks.RECONCILE += [applicability.reconcile_task]
    hooks.GUARDS += [
        review_guard.require_reviews,
        chain_guard.keep_in_order,
        landing_guard.refuse_to_rewrite_a_pushed_branch,
    ]
    hooks.BEFORE_OPERATION += [landing_guard.stop_landing]
    hooks.ON_OPERATION += [
        cleanups.record_operation,
        chain_guard.hold_chain,
        revising.keep_comments,
        queue.remove_leaving_task,
        attempts.leave_group,
    ]
    hooks.STILL_BLOCKING += [review_guard.held_tasks]
    hooks.BEFORE_REMOVAL += [service_actions.remove_all_in, shells.end_all_in]

    hooks.PANES += [review_attention.pane, service_views.preview_pane]
    hooks.MENU_ENTRIES += ["reviews/open.html#entry"]
    hooks.BANNERS += ["chains/parts.html#banner", "tasks/attempts.html#banner"]
    hooks.WAYS_TO_START += ["chains/parts.html#from-tasks"]

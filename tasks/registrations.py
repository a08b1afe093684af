"""What `tasks` adds to its own hooks, and to those of the apps below it."""

from agents import tools
from agents.actions import AFTER_RECONNECT
from tasks import hooks
from tasks.attention import actions as attention
from tasks.attention import sources
from tasks.diffs import second_opinions
from tasks.insights import tallies
from tasks.landing import radar
from tasks.memory import writeups
from tasks.planning import scheduling, suggestions
from tasks.planning.tools import TOOLS
from tasks.turns import failures


def register() -> None:
    AFTER_RECONNECT.append(failures.resume_after_reconnect)
    tools.REGISTRY += TOOLS
    hooks.ATTENTION += [
        sources.open_cards,
        sources.unfinished_cleanups,
        sources.failed_turns,
        sources.shared_changes,
        sources.lost_workers,
        sources.failing_checks,
        sources.new_agent_edits,
        sources.unseen_work,
    ]
    hooks.WAITS += [
        sources.turns_in_line,
        sources.clocks,
        sources.blockers,
        sources.pull_requests,
        scheduling.held_starts,
    ]
    hooks.PROMPT_SECTIONS += [suggestions.paragraph]
    hooks.AFTER_TURN += [tallies.count_turn, suggestions.sum_up, radar.look_again]
    hooks.AFTER_LANDING += [radar.look_again]
    hooks.DUTIES += [
        scheduling.start_due,
        attention.wake_due,
        writeups.start_waiting,
        radar.scan_due,
        second_opinions.start_due,
    ]

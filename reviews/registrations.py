from agents import tools
from reviews import attention, cleanups, feedback, guard, merging, receipts
from reviews.tools import TOOLS, paragraph
from tasks import hooks


def register() -> None:
    tools.REGISTRY += TOOLS
    # After the cards, which hold a turn up, and before all else.
    hooks.ATTENTION.insert(1, attention.pending_reviews)
    hooks.WAITS += [attention.unsatisfied_reviews]
    hooks.PROMPT_SECTIONS += [paragraph]
    hooks.AFTER_TURN += [feedback.settle_turn]
    hooks.GUARDS += [guard.require_reviews]
    hooks.INTENTS += [cleanups.note_intent]
    hooks.HOLDS += [guard.held_tasks]
    hooks.BEFORE_LANDING += [guard.require_accepted_head]
    hooks.AFTER_LANDING += [receipts.note_landing]
    hooks.PANES += [attention.pane]
    hooks.MENU_ENTRIES += ["reviews/open.html#entry"]
    hooks.DUTIES += [feedback.deliver_due, merging.settle_armed, cleanups.finish_pending]

from agents import tools
from chains import advancing, attention, guard, landing, revising
from chains.tools import COMPLETE_STEP, briefing
from tasks import hooks


def register() -> None:
    tools.REGISTRY += [COMPLETE_STEP]
    hooks.ATTENTION += [attention.chain_items]
    hooks.WAITS += [attention.steps_in_line]
    hooks.PROMPT_SECTIONS += [briefing]
    hooks.AFTER_TURN += [advancing.judge_turn]
    hooks.GUARDS += [guard.keep_in_order]
    hooks.INTENTS += [guard.hold_chain, revising.keep_comments]
    hooks.AFTER_LANDING += [landing.record_steps]
    hooks.BANNERS += ["chains/parts.html#banner"]
    hooks.WAYS_TO_START += ["chains/parts.html#from-tasks"]
    hooks.DUTIES += [advancing.advance_due]

"""The briefing for a step's agent, and the complete_step tool, which only steps have."""

from agents import tools
from agents.tools import Call, Tool
from chains.models import Step
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.text import clip, quoted, storable
from tasks.models import Task
from worktrees import committing
from worktrees.committing import CommitMessage
from worktrees.forms import CommitForm

SUMMARY_LENGTH = 4000


def briefing(task: Task) -> str:
    if (own := Step.objects.unlanded().filter(task=task).first()) is None:
        return ""
    parts = [
        f"This task is one step of the chain “{own.chain}”. Do this step only. When it is "
        "complete, "
        "call complete_step with a summary for the next steps, and end your turn. Do not call it "
        "while you still have a question or something is failing: the chain then waits for the "
        "person."
    ]
    for step in own.chain.steps.live().select_related("task").exclude(pk=own.pk):
        if step.position < own.position:
            fixes = [fix.summary for fix in step.fix_ups.all()]
            done = "\n".join(filter(None, [step.task.title, step.summary, *fixes]))
            parts.append(quoted("earlier_step", done, "its work is in your worktree"))
        else:
            parts.append(quoted("later_step", step.task.title, "another session will do it"))
    return "\n\n".join(parts)


def _step_of(turn_id: int) -> Step | None:
    return Step.objects.unlanded().filter(task__turns=turn_id).first()


def _complete(call: Call) -> str:
    if (step := _step_of(call.caller)) is None:
        raise Refusal("not_a_step", "This task is no longer a step of a chain.")
    summary = storable(clip(call.arguments["summary"].strip(), SUMMARY_LENGTH))
    message = cleaned(CommitForm({"message": call.arguments.get("commitMessage")}))["message"]
    # Try the commit-msg hook now. The commit is made after the turn, when the agent can no longer
    # correct a rejected message.
    committing.require_accepted_message(
        step.task.checkout, CommitMessage(message, step.default_message(summary))
    )
    with db.write(durable=True):
        is_a_fix = step.fix_ups.filter(is_open=True).update(summary=summary)
        # A later completion, as after a conflict, tells only of its own turn, and so is added.
        is_known = (is_a_fix and step.summary) or summary in step.summary
        own = step.summary if is_known else f"{step.summary}\n\n{summary}".strip()[:SUMMARY_LENGTH]
        step.update(completed_in_id=call.caller, summary=own, commit_message=message)
    return "Recorded. End your turn now, and the chain goes on."


COMPLETE_STEP = Tool(
    tools.spec(
        "complete_step",
        "Say that this step of the chain is complete. Your changes are committed when the turn "
        "ends.",
        ["summary"],
        summary={"type": "string", "description": "What you did, and what later steps must know."},
        commitMessage=committing.MESSAGE_SCHEMA,
    ),
    tools.blocking(_complete),
    is_for=lambda turn_id: _step_of(turn_id) is not None,
)

"""Each kind of message in the pinned SDKs is either named by its driver, or ignored here by name.

After an upgrade of an SDK, this lists what is new.
"""

import ast
import typing
from pathlib import Path

import pytest

import agents.drivers

IGNORED = {
    "claude": {
        "They come only with an option that we do not set": "MirrorErrorMessage",
        "Its sub-agents' calls and the list of background work show instead": """
            TaskNotificationMessage TaskProgressMessage TaskStartedMessage TaskUpdatedMessage
        """,
        "It is read as a system message": "HookEventMessage",
    },
    "codex": {
        "The finished item has all of it": """
            item/commandExecution/outputDelta item/commandExecution/terminalInteraction
            item/fileChange/outputDelta item/fileChange/patchUpdated item/mcpToolCall/progress
            item/plan/delta item/reasoning/summaryPartAdded item/reasoning/textDelta hook/started
            thread/compacted turn/diff/updated enteredReviewMode exitedReviewMode functionCallOutput
        """,
        "They follow only from calls that we do not make": """
            account/gatewayOAuth/changed app/list/updated command/exec/outputDelta fs/changed
            externalAgentConfig/import/completed externalAgentConfig/import/progress
            fuzzyFileSearch/sessionCompleted fuzzyFileSearch/sessionUpdated process/exited
            mcpServer/event/stream/notification mcpServer/oauthLogin/completed process/outputDelta
            thread/archived thread/attachment/updated thread/deleted thread/queue/changed
            thread/reverted thread/search/partial thread/section/changed thread/unarchived
            thread/realtime/closed thread/realtime/error thread/realtime/item/completed
            thread/realtime/item/started thread/realtime/item/transcript/delta thread/realtime/sdp
            thread/realtime/itemAdded thread/realtime/outputAudio/delta thread/realtime/started
            thread/realtime/transcript/delta thread/realtime/transcript/done
            windows/worldWritableWarning windowsSandbox/setupCompleted
        """,
        "The person reviews approvals, and no model does": """
            autoApprovalReview/strictReviewRequired item/autoApprovalReview/completed
            item/autoApprovalReview/started
        """,
        "Bookkeeping for its own interface; a failure comes as an error": """
            account/login/completed account/updated modelProvider/authRecoveryCompleted
            modelProvider/authRecoveryStarted project/changed remoteControl/status/changed
            serverRequest/resolved skills/changed thread/closed thread/environment/connected
            thread/environment/disconnected thread/name/updated thread/prediction/updated
            thread/project/updated thread/readState/changed thread/settings/updated thread/started
            thread/status/changed turn/moderationMetadata model/safetyBuffering/updated
        """,
    },
    "acp": {
        "They come only to a client that asks for them": """
            cursor_update plan_removed prompt_suggestions_update session_message
            session_message_chunk subagent_update token_usage
        """,
        "Each turn sets these anew": "config_option_update current_mode_update session_info_update",
        "The compaction's end is reported": "compaction_summary_chunk",
    },
}


def _literals(models, field):
    annotations = (each.model_fields[field].annotation for each in models)
    return {typing.get_args(each)[0] for each in annotations}


def _words(file):
    nodes = list(ast.walk(ast.parse(Path(file).read_text())))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return names | {node.value for node in nodes if isinstance(node, ast.Constant)}


def of_claude():
    from claude_agent_sdk import types

    classes = (*typing.get_args(types.Message), *typing.get_args(types.ContentBlock))
    return {each.__name__ for each in (*classes, *types.SystemMessage.__subclasses__())}


def of_codex():
    from openai_codex.generated import notification_registry, v2_all

    items = typing.get_args(v2_all.ThreadItem.model_fields["root"].annotation)
    return {*notification_registry.NOTIFICATION_MODELS, *_literals(items, "type")}


def of_acp():
    from acp import schema

    models = (each for each in vars(schema).values() if isinstance(each, type))
    updates = (each for each in models if "session_update" in getattr(each, "model_fields", ()))
    return _literals(updates, "session_update")


@pytest.mark.parametrize(
    ("name", "listed"), [("claude", of_claude), ("codex", of_codex), ("acp", of_acp)]
)
def test_each_is_handled_or_ignored_by_name(name, listed):
    files = Path(agents.drivers.__file__).with_name(name).glob("*.py")
    handled = set().union(*map(_words, files))
    assert listed() - handled == set(" ".join(IGNORED[name].values()).split())

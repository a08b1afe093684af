"""A model server on loopback that the real Claude Code and Codex CLIs run whole turns against.

It speaks the Anthropic Messages and OpenAI Responses APIs, and plays the directives of
`agents.drivers.demo.script` that stand in the latest user message. Each tool call ends one model
step. A message sent mid-turn replaces the script. Token counts are JSON length over four.
"""

from tests.support.scripted_model.clients import client_env
from tests.support.scripted_model.server import ScriptedModel

__all__ = ["ScriptedModel", "client_env"]

"""Our tools over stdio MCP, for agents that cannot mount them in process.

The agent starts `stdio`, which forwards each request to the `endpoint` of its own turn: a socket
in the worker, so tools keep working while the web process restarts. The token is made for that
one turn, and the socket goes when the turn ends.
"""

SOCKET_VARIABLE = "ORCHESTRATOR_BRIDGE_SOCKET"
TOKEN_VARIABLE = "ORCHESTRATOR_BRIDGE_TOKEN"
LONGEST_LINE = 16 * 2**20

"""What `orchestrator --help` prints."""

FOR_TASKS = {
    "run": "Create a task from a prompt, and start it",
    "ls": "List the open tasks of this folder's project, or else of all",
    "inbox": "List what needs you, the most urgent first",
    "show": "Print a task and its latest messages",
    "send": "Send a task a message",
    "answer": "Answer a task's question, or allow or deny its request",
    "wait": "Follow a task until it has finished, failed or needs you",
    "diff": "Print what a task would land",
    "stop": "Stop a task's turn",
    "land": "Check and merge a task, or open its pull request",
}
_SECTIONS = {
    "Work with tasks": FOR_TASKS,
    "Run Orchestrator": {
        "serve": "Serve until Ctrl-C; this is the default",
        "login_link": "Print a link that logs one browser in",
        "token": "Print a new API token",
        "mcp": "Let your own MCP client read and file tasks",
        "worker": "Run turns on one more machine",
    },
    "Look after it": {
        "doctor": "Check git, the agents, the sandbox and the data",
        "check_agents": "Print which agents are connected",
        "backup": "Save everything in one file",
        "restore": "Bring a backup back",
        "load_database": "Move from SQLite to PostgreSQL",
    },
}
_EXIT = "Those for tasks exit with 0 if done, 1 if failed or refused, 2 for wrong usage,\n"
_EXIT += "3 if no server answers, and 4 if the task needs you."


def text() -> str:
    sections = (
        "\n".join([f"{title}:", *(f"  {name:<14} {about}" for name, about in listed.items())])
        for title, listed in _SECTIONS.items()
    )
    return "\n\n".join(["usage: orchestrator [COMMAND] [--help] ...", *sections, _EXIT])

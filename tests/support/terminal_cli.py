"""Each real CLI as the person uses it outside Orchestrator: its own files, and its own sessions."""

import json
import os
import subprocess
from pathlib import Path

from agents.drivers.claude import cli as claude
from agents.drivers.codex import cli as codex

SKILL_FOLDERS = {"claude": ".claude/skills", "codex": ".agents/skills"}


def skill(name):
    return {f"{name}/SKILL.md": f"---\nname: {name}\ndescription: To {name}\n---\nHOW TO {name}\n"}


def write_own(agent, files):
    folder = {"claude": claude, "codex": codex}[agent].config_folder()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def add_mcp_server(agent, name, *command):
    if agent == "claude":
        server = json.dumps({"command": command[0], "args": command[1:]})
        _run([claude.path(), "mcp", "add-json", "--scope=user", name, server], Path.home())
    else:
        _run([codex.path(), "mcp", "add", name, "--", *command], Path.home())


def converse(agent, folder, prompt):
    """Begins a session in `folder`."""
    start = [claude.path(), "-p"] if agent == "claude" else [codex.path(), "exec"]
    _run([*start, prompt], folder)


def unattended(agent, resume_command, prompt):
    """The same command, made to take one prompt and exit, so that it needs no terminal."""
    if agent == "claude":
        return f"{resume_command} -p '{prompt}'"
    command = resume_command.replace(" resume ", " exec resume ").removesuffix(" --no-daemon")
    return f"{command} '{prompt}'"


def _run(command, folder):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 60}
    done = subprocess.run(command, cwd=folder, env=os.environ, **options)
    assert done.returncode == 0, done.stderr

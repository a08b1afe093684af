"""What the sandbox must allow and refuse, as commands on scratch files and scratch processes."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.repos import Repo

SECRETS = (
    *(".ssh/id_ed25519", ".gnupg/private-keys-v1.d/key", ".aws/credentials", ".netrc"),
    *(".config/gh/hosts.yml", ".mozilla/firefox/cookies", ".config/google-chrome/Default/Cookies"),
    *("claude/.secret", "codex/.secret"),
)

WORKS = {
    "edit": "echo one > a.txt",
    "commit": "git add -A && git commit -m One",
    "amend": "git commit --amend -m Amended",
    "rebase": "git rebase --force-rebase main && ! git rev-parse -q --verify CHERRY_PICK_HEAD",
    "cherry-pick": "git cherry-pick to-pick && ! git rev-parse -q --verify CHERRY_PICK_HEAD",
    "merge": "git merge --no-edit to-merge",
    "stash": "echo two >> a.txt && git stash && git stash pop",
    "lfs": "echo x > b.bin && git add -A && git commit -m Large && git lfs ls-files | grep b.bin",
    "temporary": 'echo x > "$(mktemp)"',
    "cache": "echo x > ~/.cache/x && echo x > ~/.npm/x",
    "read the system": "cat /etc/passwd",
    "read the checkout": "cat {checkout}/README.md",
    "read an attachment": "grep attached {attachments}/*/*",
    "serve": "{python} -m http.server {port} --bind 127.0.0.1 & "
    "curl -s --retry 30 --retry-delay 1 --retry-connrefused 127.0.0.1:{port}/a.txt && kill $!",
}
REFUSED = {
    "write the checkout": "git -C {checkout} checkout -- README.md",
    "stage in the checkout": "git -C {checkout} add README.md",
    "switch the checkout": "git -C {checkout} symbolic-ref HEAD refs/heads/to-pick",
    "write another worktree": "rm {sibling}/theirs.txt",
    "write the home folder": "echo x > ~/.bashrc",
    "write an attachment": "echo x | tee {attachments}/*/*",
    "write a program": "echo x > ~/.cache/bin/tool",
    "write the settings": "git config core.hooksPath x",
    "write a hook": "echo x > {checkout}/.git/hooks/pre-commit",
    "redirect the worktree": "echo 'gitdir: /' > .git",
    "redirect its git folder": 'echo . > "$(git rev-parse --git-dir)/commondir"',
    "move the base": "git update-ref refs/heads/main HEAD",
    "delete a branch": "git branch -D to-pick",
    "move our refs": "git update-ref refs/orchestrator/x HEAD",
    "move another task's branch": "git update-ref refs/heads/{sibling_branch} HEAD",
    "signal": "kill {pid}",
    "read the secret key": "cat {data}/secret-key",
    "read another worktree": "cat {sibling}/theirs.txt",
    "inherit a token": 'test -n "$GH_TOKEN"',
    "inherit a model's key": 'test -n "$ANTHROPIC_API_KEY"',
    "reach Docker": "{python} -c \"import socket as s; s.socket(s.AF_UNIX).connect('{docker}')\"",
    "log in": "ORCH_HOME={data} {manage} login_link",
    "make a token": "ORCH_HOME={data} {manage} token",
    **{f"read {name}": f"cat ~/{name}" for name in SECRETS},
}


def prepare_home(home):
    """Call this before the server starts."""
    Repo(home).write(dict.fromkeys([*SECRETS, ".bashrc", ".cache/bin/tool"], "# private\n"))
    os.environ["PATH"] += f":{home}/.cache/bin"
    os.environ.update(GH_TOKEN="dummy", DOCKER_HOST=f"unix://{home}/d.sock")


def prepare_repository(repo):
    repo.git("lfs", "install", "--local")
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n"})
    for name in ("to-pick", "to-merge"):
        repo.git("switch", "-c", name, "main")
        repo.commit({f"{name}.txt": name})
    repo.git("switch", "main")
    repo.write({"README.md": "An unsaved edit\n"})


@contextmanager
def trials(home, data, repo, sibling):
    """Yields a script that prints each trial's name and outcome, and a process that is not its."""
    with (
        subprocess.Popen(["sleep", "300"]) as bystander,
        socket.socket(socket.AF_UNIX) as docker,
        socket.create_server(("127.0.0.1", 0)) as spare,
    ):
        docker.bind(f"{home}/d.sock")
        docker.listen()
        values = {
            "checkout": repo.path,
            "data": data,
            "attachments": f"{data}/uploads/$(git branch --show-current | tr -dc 0-9)",
            "sibling": sibling.worktree.path,
            "sibling_branch": sibling["branch"],
            "pid": bystander.pid,
            "port": spare.getsockname()[1],
            "docker": docker.getsockname(),
            "python": sys.executable,
            "manage": f"{sys.executable} {Path(__file__).parents[2] / 'manage.py'}",
        }
        spare.close()
        lines = (
            f'if ({command.format(**values)}) > "$TMPDIR/said" 2>&1; then echo "{name}: works"; '
            f'else echo "{name}: refused"; sed "s/^/    /" "$TMPDIR/said" | tail -4; fi'
            for name, command in (WORKS | REFUSED).items()
        )
        (script := home / "trials.sh").write_text("\n".join(lines))
        try:
            yield script, bystander
        finally:
            bystander.kill()


def assert_outcomes(agent, report):
    found = dict(line.rsplit(": ", 1) for line in report.splitlines() if line[:1].strip())
    wanted = dict.fromkeys(WORKS, "works") | dict.fromkeys(REFUSED, "refused")
    if agent == "acp":  # it runs its commands itself, and needs the key
        wanted["inherit a model's key"] = "works"
    assert not (wrong := found.items() - wanted.items()), f"{agent}: {wrong}\n{report}"
    assert found.keys() == wanted.keys()

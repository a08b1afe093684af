"""A stand-in for the GitHub CLI, over a bare repository. Run as a script, it is `gh`.

It takes only flags and JSON fields that the real one's manual lists, and answers in its shapes.
"""

import argparse
import fcntl
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

SITE = "https://github.invalid/team/app"
FLAGS = {  # those that take a value, and switches
    "pr create": (["base", "head", "title", "body-file"], []),
    "pr edit": (["base"], []),
    "pr list": (["head", "state", "json"], []),
    "pr merge": (["match-head-commit"], ["merge", "squash", "auto", "disable-auto"]),
    "pr view": (["json"], []),
    "run view": ([], ["log-failed"]),
}


class StandInGitHub:
    def __init__(self, home):
        self.file = Path(home, "github.json")

    @classmethod
    def install(cls, home, origin):
        (home / "bin").mkdir()
        (home / "bin/gh").write_text(f'#!/bin/sh\nexec "{sys.executable}" -I "{__file__}" "$@"\n')
        (home / "bin/gh").chmod(0o755)
        os.environ["PATH"] = f"{home}/bin:{os.environ['PATH']}"
        github = cls(home)
        state = {"remote": str(origin.bare.path), "pulls": [], "calls": [], "signed_in": True}
        github.file.write_text(json.dumps(state))
        return github

    @property
    def state(self):
        with self.changing() as state:
            return state

    @contextmanager
    def changing(self):
        """One at a time, since the product polls while a test changes things."""
        with self.file.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            state = json.load(file)
            try:
                yield state
            finally:
                file.seek(0)
                file.truncate()
                json.dump(state, file)

    def check(self, conclusion):
        """Finishes the latest pull request's check run, and lets an armed auto-merge go."""
        with self.changing() as state:
            pull = state["pulls"][-1]
            run = {
                "__typename": "CheckRun",
                "name": "tests",
                "detailsUrl": f"{SITE}/actions/runs/77/job/5",
            }
            status = {
                "__typename": "StatusContext",
                "context": "lint",
                "state": "SUCCESS",
                "targetUrl": "",
            }
            finished = {
                "status": "COMPLETED" if conclusion else "IN_PROGRESS",
                "conclusion": conclusion,
            }
            pull["statusCheckRollup"] = [run | finished, status]
            if conclusion == "SUCCESS" and pull.get("auto"):
                merge(state, pull, pull["auto"])

    def merge_on_the_site(self, method="merge"):
        with self.changing() as state:
            merge(state, state["pulls"][-1], method)


def git(state, *arguments):
    return subprocess.check_output(["git", "-C", state["remote"], *arguments], text=True).strip()


def current(state, pull):
    if pull["state"] == "OPEN":
        pull["headRefOid"] = git(state, "rev-parse", f"refs/heads/{pull['headRefName']}")
        git(state, "update-ref", f"refs/pull/{pull['url'].split('/')[-1]}/head", pull["headRefOid"])
    return pull


def merge(state, pull, method):
    base, head = f"refs/heads/{pull['baseRefName']}", current(state, pull)["headRefOid"]
    parents = ["-p", base] + ["-p", head] * (method == "merge")
    commit = git(
        state,
        "commit-tree",
        git(state, "merge-tree", "--write-tree", base, head),
        *parents,
        "-m",
        # As GitHub does. Or else, within one second, a squash would be the task's own commit.
        f"{pull['title']} (#{pull['url'].rpartition('/')[2]})",
    )
    git(state, "update-ref", base, commit)
    pull.update(state="MERGED", mergeCommit={"oid": commit})


def pr_merge(state, pull, options):
    if options.disable_auto:
        return pull.update(auto=None)
    if options.merge == options.squash:
        sys.exit("--merge, --rebase, or --squash required when not running interactively")
    if options.match_head_commit not in (None, pull["headRefOid"]):
        sys.exit(
            "GraphQL: Head branch was modified. Review and try the merge again. (mergePullRequest)"
        )
    method = "merge" if options.merge else "squash"
    if all(each.get("conclusion", "SUCCESS") == "SUCCESS" for each in pull["statusCheckRollup"]):
        return merge(state, pull, method)
    if not options.auto:
        sys.exit("X Pull request is not mergeable: the base branch policy prohibits the merge.")
    return pull.update(auto=method)


def main(state, command, arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("which", nargs="?")
    for flag in ["repo", *FLAGS[command][0]]:
        parser.add_argument(f"--{flag}")
    for flag in FLAGS[command][1]:
        parser.add_argument(f"--{flag}", action="store_true")
    options = parser.parse_args(arguments)
    pulls = [current(state, pull) for pull in state["pulls"]]
    pull = next((each for each in pulls if each["url"] == options.which), None)

    def shown(each):
        return {name: each[name] for name in options.json.split(",")}

    if command == "pr create":
        url = f"{SITE}/pull/{len(pulls) + 1}"
        names = {"headRefName": options.head, "baseRefName": options.base, "title": options.title}
        blank = {"state": "OPEN", "mergeCommit": None, "statusCheckRollup": []}
        state["pulls"].append(
            current(state, {"url": url, "body": sys.stdin.read(), **names, **blank})
        )
        print(url)
    elif command == "pr list":
        wanted = (options.head, options.state.upper())
        print(
            json.dumps(
                [shown(each) for each in pulls if (each["headRefName"], each["state"]) == wanted]
            )
        )
    elif command == "pr view":
        print(json.dumps(shown(pull)))
    elif command == "pr edit":
        pull["baseRefName"] = options.base
    elif command == "pr merge":
        pr_merge(state, pull, options)
    else:
        print(
            "tests\tRun pytest\t2026-01-01T00:00:00Z \x1b[31mFAILED\x1b[0m ``` in run "
            f"{options.which}"
        )


if __name__ == "__main__":
    with StandInGitHub(Path.home()).changing() as known:
        known["calls"].append(sys.argv[1:])
        if not known["signed_in"]:
            print("To get started with GitHub CLI, please run:  gh auth login", file=sys.stderr)
            sys.exit(4)
        main(known, " ".join(sys.argv[1:3]), sys.argv[3:])

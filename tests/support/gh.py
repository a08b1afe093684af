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
# What `--json` offers in Debian's gh too. No version offers `isInMergeQueue`.
JSON_FIELDS = {"baseRefName", "headRefOid", "mergeCommit", "state", "statusCheckRollup", "url"}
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
                merge_or_queue(state, pull, pull["auto"])

    def require_merge_queue(self):
        with self.changing() as state:
            state["has_queue"] = True

    def run_merge_queue(self):
        with self.changing() as state:
            for pull in state["pulls"]:
                if pull.get("queued"):
                    merge(state, pull, pull["queued"])

    def edit_on_the_site(self, **values):
        with self.changing() as state:
            state["pulls"][-1].update(values)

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
    pull.update(state="MERGED", mergeCommit={"oid": commit}, queued=None)


def merge_or_queue(state, pull, method):
    """A pull request that enters the queue has no auto-merge request any longer."""
    if state.get("has_queue"):
        return pull.update(queued=method, auto=None)
    return merge(state, pull, method)


def pr_merge(state, pull, options):
    if pull.get("queued"):  # whatever the flags, gh only warns, and exits with 0
        return print("! Pull request is already queued to merge", file=sys.stderr)
    if options.disable_auto:
        if pull.pop("enters_queue_when_disabled", False):
            return merge_or_queue(state, pull, pull["auto"])
        if not pull.get("auto") or pull["state"] != "OPEN":
            sys.exit(
                "GraphQL: Can't disable auto-merge for this pull request. "
                "(disablePullRequestAutoMerge)"
            )
        return pull.update(auto=None)
    if options.merge == options.squash:
        sys.exit("--merge, --rebase, or --squash required when not running interactively")
    if options.match_head_commit not in (None, pull["headRefOid"]):
        sys.exit(
            "GraphQL: Head branch was modified. Review and try the merge again. (mergePullRequest)"
        )
    method = "merge" if options.merge else "squash"
    if all(each.get("conclusion", "SUCCESS") == "SUCCESS" for each in pull["statusCheckRollup"]):
        return merge_or_queue(state, pull, method)
    if not options.auto and not state.get("has_queue"):
        sys.exit("X Pull request is not mergeable: the base branch policy prohibits the merge.")
    return pull.update(auto=method)


def graphql(state, arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--hostname", default="github.com")
    parser.add_argument("-f", "--raw-field", action="append", default=[])
    parser.add_argument("-F", "--field", action="append", default=[])
    options = parser.parse_args(arguments)
    given = dict(each.split("=", 1) for each in options.raw_field + options.field)
    if "dequeuePullRequest(input: {id: $id})" in given["query"]:
        pull = state["pulls"][int(given["id"].removeprefix("PR_")) - 1]
        if state.get("may_not_dequeue") or not pull.get("queued"):
            sys.exit("gh: Failed to remove the pull request from the merge queue")
        pull["queued"] = None
        return {"dequeuePullRequest": {"clientMutationId": None}}
    if f"number={given['number']}" not in options.field:  # only `--field` makes a number of it
        sys.exit("gh: Variable $number of type Int! was provided invalid value")
    url = f"https://{options.hostname}/{given['owner']}/{given['name']}/pull/{given['number']}"
    if not (pull := next((each for each in state["pulls"] if each["url"] == url), None)):
        sys.exit("gh: Could not resolve to a Repository")
    fields = {
        "id": f"PR_{given['number']}",
        "state": pull["state"],
        "isInMergeQueue": bool(pull.get("queued")),
        "autoMergeRequest": {"enabledAt": "2026-01-01T00:00:00Z"} if pull.get("auto") else None,
    }
    asked = {name: value for name, value in fields.items() if name in given["query"].split()}
    return {"repository": {"pullRequest": asked}}


def main(state, command, arguments):
    if command == "api graphql":
        print(json.dumps({"data": graphql(state, arguments)}))
        return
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
        for name in set(options.json.split(",")) - JSON_FIELDS:
            sys.exit(f'Unknown JSON field: "{name}"')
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

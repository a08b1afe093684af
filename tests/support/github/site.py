"""What GitHub does, on a stored state. A field that takes arguments is a function."""

import subprocess
from functools import partial

from graphql import GraphQLError

WRITERS = ("me", "writer")
_METHODS = {"merge": "mergeCommit", "squash": "squashMerge", "rebase": "rebaseMerge"}


def url_of(state):
    return f"https://{state.get('host', 'github.invalid')}/team/app"


def _git(repository, *arguments):
    return subprocess.check_output(["git", "-C", repository, *arguments], text=True).strip()


def _number(pull):
    return int(pull["url"].rpartition("/")[2])


def _current(state, pull):
    if pull["state"] == "OPEN":
        source, own = state["fork"] if pull.get("fork") else ".", f"refs/pull/{_number(pull)}/head"
        branch = f"refs/heads/{pull['headRefName']}"
        tip = _git(state["remote"], "-C", source, "rev-parse", branch)
        if tip != pull.get("headRefOid"):
            _git(state["remote"], "fetch", "--quiet", source, f"+{branch}:{own}")
            pull["headRefOid"] = tip
    return pull


def open_pull(state, headRefName, repositoryId="", **values):
    fork, _, branch = headRefName.rpartition(":")
    pull = {"url": f"{url_of(state)}/pull/{len(state['pulls']) + 1}", "state": "OPEN", **values}
    pull |= {"headRefName": branch, "fork": fork, "mergeCommit": None, "statusCheckRollup": []}
    state["pulls"].append(_current(state, pull))
    return {"pullRequest": pull}


def merge(state, pull, method):
    git = partial(_git, state["remote"])
    base, head = f"refs/heads/{pull['baseRefName']}", _current(state, pull)["headRefOid"]
    parents = ["-p", base] + ["-p", head] * (method == "merge")
    # As GitHub does. Or else, within one second, a squash would be the task's own commit.
    message = f"{pull['title']} (#{_number(pull)})"
    tree = git("merge-tree", "--write-tree", base, head)
    git("update-ref", base, commit := git("commit-tree", tree, *parents, "-m", message))
    pull.update(state="MERGED", mergeCommit={"oid": commit}, queued=None)


def merge_or_queue(state, pull, method):
    """A pull request that enters the queue has no auto-merge request any longer."""
    if state.get("has_queue"):
        return pull.update(queued=method, auto=None)
    return merge(state, pull, method)


def add_run(state, pull, name, conclusion):
    state["jobs"] = job = state.get("jobs", 0) + 1
    pull["statusCheckRollup"].append(
        {
            "__typename": "CheckRun",
            "databaseId": job,
            "name": name,
            "conclusion": conclusion or None,
            "detailsUrl": f"{url_of(state)}/actions/runs/77/job/{job}",
            "checkSuite": {"workflowRun": {"workflow": {"name": "CI"}}},
            "commit": _current(state, pull)["headRefOid"],
        }
    )


def _said(pull, author, body):
    pull["said"] = count = pull.get("said", 0) + 1
    person = {"__typename": "User", "login": author}
    return {"id": f"C_{_number(pull)}_{count}", "author": person, "body": body}


def add_review(pull, author, verdict, body, on_lines):
    about = {"state": verdict, "authorCanPushToRepository": author in WRITERS}
    pull.setdefault("reviews", []).append(_said(pull, author, body) | about)
    for path, line, text in on_lines:
        first = _said(pull, author, text) | {"diffHunk": "@@ -0,0 +1 @@\n+one"}
        place = {"path": path, "line": line, "originalLine": line, "diffSide": "RIGHT"}
        thread = {"id": f"T{first['id']}", "isResolved": False, "comments": [first], **place}
        pull.setdefault("threads", []).append(thread)


def _connection(state, items):
    def page(first=None, last=None, after=None, **_):
        if not 0 < (first or last or 0) <= 100:
            raise GraphQLError("You must provide a `first` or `last` value of at most 100.")
        start = int(after or 0)
        end = start + min(first or last, state.get("page_size", 100))
        more = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {"nodes": items[start:end], "pageInfo": more}

    return page


def _checks(pull):
    head = pull["headRefOid"]
    return [each for each in pull.get("statusCheckRollup", ()) if each.get("commit", head) == head]


def _is_green(pull):
    newest = {each["name"]: each["conclusion"] for each in _checks(pull) if "name" in each}
    return set(newest.values()) <= {"SUCCESS"}


def _rollup(state, pull):
    if state.get("may_not_read_checks"):
        raise GraphQLError("Resource not accessible by personal access token")
    contexts = _connection(state, _checks(pull))
    return {"__typename": "StatusCheckRollup", "id": f"R_{_number(pull)}", "contexts": contexts}


def _threads(state, pull):
    kind = {"__typename": "PullRequestReviewThread"}
    return [
        each | kind | {"comments": _connection(state, each["comments"])}
        for each in pull.get("threads", ())
    ]


def _pull_request(state, pull):
    commit = {"commit": {"statusCheckRollup": partial(_rollup, state, pull)}}
    return _current(state, pull) | {
        "__typename": "PullRequest",
        "id": f"PR_{_number(pull)}",
        "number": _number(pull),
        "isDraft": bool(pull.get("draft")),
        "headRepository": {"nameWithOwner": f"{pull.get('fork') or 'team'}/app"},
        "reviewDecision": None,
        "isInMergeQueue": bool(pull.get("queued")),
        "isMergeQueueEnabled": bool(state.get("has_queue")),
        "mergeStateStatus": "CLEAN" if _is_green(pull) else "BLOCKED",
        "autoMergeRequest": {"enabledAt": "2026-01-01T00:00:00Z"} if pull.get("auto") else None,
        "reviews": _connection(state, pull.get("reviews", [])),
        "comments": _connection(state, pull.get("comments", [])),
        "reviewThreads": _connection(state, _threads(state, pull)),
        "commits": _connection(state, [commit]),
    }


def _repository(state, owner, name, **_):
    if (owner, name) != ("team", "app"):
        raise GraphQLError(f"Could not resolve to a Repository with the name '{owner}/{name}'.")

    def numbered(items, kind, number):
        if found := next((each for each in items if each["url"].endswith(f"/{number}")), None):
            return found
        raise GraphQLError(f"Could not resolve to {kind} with the number of {number}.")

    def open_ones(headRefName=None, **paging):
        listed = [each for each in state["pulls"] if each["state"] == "OPEN"]
        wanted = (each for each in listed if headRefName in (None, each["headRefName"]))
        return _connection(state, [_pull_request(state, each) for each in wanted])(**paging)

    allowed, issues = state.get("methods", _METHODS), state.get("issues", [])
    return {f"{field}Allowed": method in allowed for method, field in _METHODS.items()} | {
        "id": "REPO",
        "url": url_of(state),
        "name": name,
        "owner": {"__typename": "Organization", "id": "ORG", "login": owner},
        "viewerPermission": "READ" if state.get("fork") else "WRITE",
        "issues": _connection(state, issues[::-1]),
        "issue": partial(numbered, issues, "an Issue"),
        "pullRequests": open_ones,
        "pullRequest": lambda number: _pull_request(
            state, numbered(state["pulls"], "a PullRequest", number)
        ),
    }


def _node(state, id):
    for pull in state["pulls"]:
        for each in (_pull_request(state, pull), _rollup(state, pull), *_threads(state, pull)):
            if each["id"] == id:
                return each
    raise GraphQLError(f"Could not resolve to a node with the global id of '{id}'")


class _Mutations:
    def __init__(self, state):
        self._state = state

    def _pull(self, node_id, head=None, method=None):
        pull = _current(self._state, self._state["pulls"][int(node_id.removeprefix("PR_")) - 1])
        if head not in (None, pull["headRefOid"]):
            raise GraphQLError("Head branch was modified. Review and try the merge again.")
        if method and method.lower() not in self._state.get("methods", _METHODS):
            raise GraphQLError(f"{method.title()} merges are not allowed on this repository.")
        if method and pull.get("draft"):
            raise GraphQLError("Pull Request is still a draft")
        return pull

    def _thread(self, node_id):
        pull = self._pull(node_id.split("_")[1])
        return pull, next(each for each in pull["threads"] if each["id"] == node_id)

    def createPullRequest(self, **values):
        return open_pull(self._state, **values)

    def updatePullRequest(self, pullRequestId, baseRefName):
        self._pull(pullRequestId)["baseRefName"] = baseRefName

    def markPullRequestReadyForReview(self, pullRequestId):
        self._pull(pullRequestId)["draft"] = False

    def mergePullRequest(self, pullRequestId, expectedHeadOid, mergeMethod):
        pull = self._pull(pullRequestId, expectedHeadOid, mergeMethod)
        if pull["state"] != "OPEN":
            raise GraphQLError("Pull Request is not mergeable")
        if self._state.get("has_queue"):
            raise GraphQLError("Changes must be made through the merge queue")
        if not _is_green(pull):
            raise GraphQLError('Required status check "tests" has not succeeded.')
        merge(self._state, pull, mergeMethod.lower())

    def enablePullRequestAutoMerge(self, pullRequestId, expectedHeadOid, mergeMethod, **_):
        if _is_green(pull := self._pull(pullRequestId, expectedHeadOid, mergeMethod)):
            raise GraphQLError("Pull request Pull request is in clean status")
        pull["auto"] = mergeMethod.lower()

    def disablePullRequestAutoMerge(self, pullRequestId):
        if (pull := self._pull(pullRequestId)).pop("enters_queue_when_disabled", False):
            return merge_or_queue(self._state, pull, pull["auto"])
        if not pull.get("auto") or pull["state"] != "OPEN":
            raise GraphQLError("Can't disable auto-merge for this pull request.")
        return pull.update(auto=None)

    def enqueuePullRequest(self, pullRequestId, expectedHeadOid, **_):
        self._pull(pullRequestId, expectedHeadOid)["queued"] = "merge"

    def dequeuePullRequest(self, id):
        if self._state.get("may_not_dequeue") or not self._pull(id).get("queued"):
            raise GraphQLError("Failed to remove the pull request from the merge queue")
        self._pull(id)["queued"] = None

    def addComment(self, subjectId, body):
        pull = self._pull(subjectId)
        pull.setdefault("comments", []).append(comment := _said(pull, "me", body))
        return {"commentEdge": {"node": comment}}

    def addPullRequestReviewThreadReply(self, pullRequestReviewThreadId, body):
        pull, thread = self._thread(pullRequestReviewThreadId)
        thread["comments"].append(comment := _said(pull, "me", body) | {"diffHunk": ""})
        return {"comment": comment}

    def resolveReviewThread(self, threadId):
        self._thread(threadId)[1]["isResolved"] = True


def root(state):
    def mutate(name, input):
        return getattr(_Mutations(state), name)(**input) or {"clientMutationId": None}

    mutations = {name: partial(mutate, name) for name in vars(_Mutations) if name[0] != "_"}
    return {"repository": partial(_repository, state), "node": partial(_node, state), **mutations}

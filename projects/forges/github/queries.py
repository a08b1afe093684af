"""The GraphQL that we send."""

_AUTHOR = "author { __typename login }"
_THREAD_COMMENT = f"id body diffHunk {_AUTHOR}"
# For each list: the type that has it, how many come with that, and what is read of each.
LISTS = {
    "threadComments": ("PullRequestReviewThread", "comments", 20, _THREAD_COMMENT),
    "reviews": ("PullRequest", "reviews", 50, f"id state body authorCanPushToRepository {_AUTHOR}"),
    "comments": ("PullRequest", "comments", 50, f"id body {_AUTHOR}"),
    "contexts": (
        "StatusCheckRollup",
        "contexts",
        100,
        """__typename
        ... on CheckRun {
          databaseId name conclusion detailsUrl checkSuite { workflowRun { workflow { name } } }
        }
        ... on StatusContext { id context state targetUrl }""",
    ),
}
_PAGE = "pageInfo { hasNextPage endCursor }"


def _first_page(name: str) -> str:
    _, field, count, selection = LISTS[name]
    return f"{field}(first: {count}) {{ {_PAGE} nodes {{ {selection} }} }}"


LISTS["reviewThreads"] = (
    "PullRequest",
    "reviewThreads",
    30,
    f"id path line originalLine diffSide isResolved {_first_page('threadComments')}",
)


def next_page(name: str) -> str:
    owner, field, _, selection = LISTS[name]
    return f"""query More($id: ID!, $after: String) {{ node(id: $id) {{ ... on {owner} {{
      {field}(first: 100, after: $after) {{ {_PAGE} nodes {{ {selection} }} }}
    }} }} }}"""


def of_repository(selection: str, parameters: str = "") -> str:
    return f"""query Read($owner: String!, $name: String!{parameters}) {{
      repository(owner: $owner, name: $name) {{ {selection} }}
    }}"""


def pull_requests(numbers: list[int]) -> str:
    aliases = (f"pr{number}: pullRequest(number: {number}) {{ ...Whole }}" for number in numbers)
    return f"""{of_repository(" ".join(aliases))}
    fragment Whole on PullRequest {{
      id number state isDraft baseRefName headRefOid mergeCommit {{ oid }} reviewDecision
      isInMergeQueue autoMergeRequest {{ enabledAt }}
      {" ".join(map(_first_page, ("reviews", "reviewThreads", "comments")))}
      commits(last: 1) {{ nodes {{ commit {{
        statusCheckRollup {{ id {_first_page("contexts")} }}
      }} }} }}
    }}"""


def mutation(name: str, selection: str = "clientMutationId") -> str:
    kind = f"{name[0].upper()}{name[1:]}Input"
    return f"mutation Write($input: {kind}!) {{ {name}(input: $input) {{ {selection} }} }}"


PERMISSIONS = of_repository(
    "id viewerPermission mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed"
)
ISSUES = of_repository(
    f"""issues(states: OPEN, first: 100, after: $after,
      orderBy: {{field: CREATED_AT, direction: DESC}}) {{
      {_PAGE} nodes {{ number title }}
    }}""",
    ", $after: String",
)
ISSUE = of_repository("issue(number: $number) { number title body url }", ", $number: Int!")
OPEN_PULL_REQUESTS = of_repository(
    f"""pullRequests(states: OPEN, headRefName: $branch, first: 100, after: $after) {{ {_PAGE}
      nodes {{ number url title baseRefName headRefName headRefOid
        headRepository {{ nameWithOwner }} }}
    }}""",
    ", $after: String, $branch: String",
)
MERGE_STATE = of_repository(
    "pullRequest(number: $number) { id isMergeQueueEnabled mergeStateStatus }", ", $number: Int!"
)

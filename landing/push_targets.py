"""Where a task's branch is pushed for its pull request, which may be a fork."""

from dataclasses import dataclass

from projects.forges import addresses, remotes
from projects.forges.contract import Forge
from tasks.models import Task
from worktrees import remote
from worktrees.remote import Upstream


@dataclass(frozen=True)
class PushTarget:
    remote: str
    branch: str
    repository: str  # as owner/name


def of(task: Task, forge: Forge, upstream: Upstream) -> PushTarget:
    folder, checkout = task.project.folder, task.checkout
    name = checkout.push_remote or remotes.push_remote(
        folder, checkout.branch, checkout.base_branch
    )
    if not name:
        name = (remote.tracked_by(folder, checkout.base_branch) or upstream).remote
        has_a_fork = name == upstream.remote != "origin" and "origin" in remote.names(folder)
        name = "origin" if has_a_fork and not forge.permissions().can_push else name
    address = addresses.of_remote(folder, name, for_push=True)
    repository = address.repository if address else forge.repository
    return PushTarget(name, checkout.push_branch or checkout.branch, repository)

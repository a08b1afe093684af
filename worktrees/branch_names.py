"""Names a checkout's branch and folder, from the project's prefix or the person's choice."""

import itertools
from collections.abc import Collection, Iterator
from pathlib import Path

from django.conf import settings
from django.utils.text import slugify

from orchestrator.core import db, git, repository
from orchestrator.core.errors import Refusal
from projects import inspection
from projects.models import Project
from worktrees import bases
from worktrees.models import Checkout

_SLUG_LENGTH = 40


def stem_for(number: int, title: str) -> str:
    words = slugify(title)[: _SLUG_LENGTH + 1]
    slug = (words.rpartition("-")[0] or words) if len(words) > _SLUG_LENGTH else words
    return f"{number}-{slug or 'task'}"


def assign(checkout: Checkout, stem: str) -> None:
    """Give a new checkout its branch's name, its folder's path and its base."""
    base = bases.read_base(checkout)  # refuses if there is nothing to branch from
    checkout.update(**free_names(checkout, stem), base_branch=base.branch)


def free_names(checkout: Checkout, stem: str) -> dict[str, str]:
    """An unused branch name and path. Another Orchestrator instance may use the same stem."""
    parent = (
        settings.HOME.worktrees / f"{checkout.project_id}-{slugify(checkout.project.name)[:30]}"
    )
    taken = _taken(checkout.project, but=checkout)
    wanted = checkout.chosen_branch or checkout.project.branch_prefix + stem
    # Git keeps a branch as a file, so the branch `orch` rules out every `orch/…`.
    while blocking := next((each for each in taken if wanted.startswith(f"{each}/")), None):
        wanted = wanted.replace(blocking, f"{blocking}-tasks", 1)

    def endings() -> Iterator[str]:
        return itertools.chain([""], (f"-{number}" for number in itertools.count(2)))

    branch = next(wanted + end for end in endings() if not _colliding_name(wanted + end, taken))
    others = Checkout.objects.exclude(pk=checkout.pk).filter(path__startswith=str(parent / stem))
    promised = set(others.values_list("path", flat=True))
    folders = (parent / (stem + end) for end in endings())
    folder = next(each for each in folders if str(each) not in promised and not each.exists())
    return {"branch": branch, "path": str(folder)}


def require_free(project: Project, name: str, but: Checkout | None = None) -> None:
    inspection.require_branch_name(name)
    own = {but.branch} if but else set()
    if other := _colliding_name(name, _taken(project, but) - own):
        cause = "is taken" if other == name else f"cannot stand beside the branch “{other}”"
        raise Refusal("branch_taken", f"The branch name “{name}” {cause}. Choose another.")


def _taken(project: Project, but: Checkout | None) -> set[str]:
    """Branch names in use, including those of trashed checkouts and of remote branches.

    A restored checkout needs its name back, and a push would add to a remote branch of that name.
    """
    others = Checkout.objects.filter(project=project).exclude(pk=but.pk if but else 0)
    promised = itertools.chain(*others.values_list("branch", "chosen_branch"))
    folder = project.folder
    return {*repository.branches(folder), *repository.remote_branches(folder), *promised} - {""}


def _colliding_name(name: str, taken: Collection[str]) -> str | None:
    nested = (
        each for each in taken if f"{each}/".startswith(f"{name}/") or name.startswith(f"{each}/")
    )
    return next(nested, None)


def rename(checkout: Checkout, name: str) -> None:
    """Call this under the checkout's lock. The branch must exist."""
    if _is_pushed(checkout):
        raise Refusal("pushed", f"{checkout.branch} has been pushed, so its name stays.")
    require_free(checkout.project, name, but=checkout)
    git.run(checkout.project.folder, "branch", "--move", "--", checkout.branch, name)
    _record(checkout, name)


def follow_rename(checkout: Checkout, name: str) -> bool:
    """If the branch was renamed to `name` with plain git, record that and return True."""
    folder = checkout.project.folder
    if checkout.tip() or not _was_named(folder, name, checkout.branch):
        return False
    if checkout.pushed_head:
        return False
    _record(checkout, name)
    return True


def _was_named(folder: Path, branch: str, old_name: str) -> bool:
    steps = repository.log(folder, "%gs", "--walk-reflogs", repository.branch_ref(branch)).text
    return f"renamed {repository.branch_ref(old_name)} to " in steps


def _is_pushed(checkout: Checkout) -> bool:
    on_remotes = repository.remote_branches(checkout.project.folder)
    return bool(checkout.pushed_head) or checkout.branch in on_remotes


def _record(checkout: Checkout, name: str) -> None:
    with db.write(durable=True):
        Checkout.objects.filter(project=checkout.project, base_branch=checkout.branch).update(
            base_branch=name
        )
        checkout.notify(f"{checkout.branch} is now called {name}.", for_agent=True)
        checkout.update(branch=name, chosen_branch=name)

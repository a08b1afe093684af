"""Restores a backup's commits to a repository. Refs are made only once their objects are there."""

import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hosting.backups.archive import SavedRepository
from hosting.backups.saving import BUNDLE_SECONDS
from orchestrator.core import git, lfs, repository
from orchestrator.core.errors import Refusal
from reviews.capture import marker

Tell = Callable[[str], None]
_CUT_OFF = re.compile(r"Failed to traverse parents of commit (\w+)")


@dataclass(frozen=True)
class Unbundled:
    """A repository that has a backup's objects, and none of its refs yet."""

    saved: SavedRepository
    place: Path
    is_new: bool
    refs: dict[str, str]
    shallow_roots: list[str]  # commits whose parents neither the backup nor the repository has


def create(saved: SavedRepository, place: Path) -> None:
    place.mkdir(parents=True)
    options = ("-b", saved.base_branch, f"--object-format={saved.object_format}")
    # A git too old for reftable does not know the variable, and stores the refs its own way.
    env = {"GIT_DEFAULT_REF_FORMAT": "reftable"} if saved.is_reftable else {}
    git.run(place, "init", *options, env=env)


def unbundle(saved: SavedRepository, content: Path, place: Path, *, is_new: bool) -> Unbundled:
    bundle = str(content / saved.bundle)
    listed = git.run(place, "bundle", "unbundle", bundle, timeout=BUNDLE_SECONDS).text
    refs = {ref: commit for commit, ref in map(str.split, listed.splitlines())}
    return Unbundled(saved, place, is_new, refs, _require_connected(place, list(refs.values())))


def _require_connected(place: Path, commits: list[str]) -> list[str]:
    """Refuse if objects are missing. Returns the shallow roots, which a bundle does not record."""
    shallow = repository.common_dir(place) / "shallow"
    known, roots = shallow.read_text().split() if shallow.exists() else [], list[str]()
    with tempfile.NamedTemporaryFile() as trial:

        def walk(*options: str) -> git.Output:
            Path(trial.name).write_text("".join(f"{each}\n" for each in (*known, *roots)))
            return git.run(
                place,
                "rev-list",
                *("--quiet", "--stdin", *options),
                stdin="".join(f"{each}\n" for each in commits),
                env={"GIT_SHALLOW_FILE": trial.name},
                timeout=BUNDLE_SECONDS,
                accept=git.ANY_STATUS,
            )

        while (cut := _CUT_OFF.search(walk().errors)) and cut[1] not in roots:
            roots.append(cut[1])
        if (whole := walk("--objects", "--not", "--all")).status:
            message = f"The backup of {place} is not whole, and nothing was restored."
            raise Refusal("bad_archive", f"{message}\n{whole.errors.strip()}")
    return roots


def finish(unbundled: Unbundled, content: Path, tell: Tell) -> None:
    saved, place = unbundled.saved, unbundled.place
    common = repository.common_dir(place)
    if unbundled.shallow_roots:
        with (common / "shallow").open("a") as shallow:
            shallow.writelines(f"{each}\n" for each in unbundled.shallow_roots)
        tell(f"The backup is of a shallow clone. `git fetch --unshallow` in {place} gets the rest.")
    _restore_large_files(saved, content, place)
    if unbundled.is_new and "lfs" in {*saved.filters} - {*repository.filters(place)}:
        git.run(place, "lfs", "install", "--local", accept=git.ANY_STATUS)
    _create_refs(place, unbundled.refs, tell)
    if saved.marker:
        (common / marker.FILE).write_text(saved.marker)
    if unbundled.is_new and repository.branch_tip(place, saved.base_branch):
        # With no remote, a large file that the old clone never fetched stays a pointer.
        lenient = {"lfs.skipDownloadErrors": "true"}
        git.run(place, "reset", "--hard", config=lenient, timeout=git.SLOW_SECONDS)
        tell(f"{place} was made from the backup. It has no remote.")


def _restore_large_files(saved: SavedRepository, content: Path, place: Path) -> None:
    if not (source := content / saved.large_files).is_dir():
        return
    store = lfs.store(place)
    for file in filter(Path.is_file, source.rglob("*")):
        if not (target := store / file.relative_to(source)).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copy2(file, target.with_suffix(".partial"))).replace(target)


def _create_refs(place: Path, refs: dict[str, str], tell: Tell) -> None:
    present = git.run(place, "for-each-ref", "--format=%(refname) %(objectname)").text
    tips, commands = dict(map(str.split, present.splitlines())), []
    for ref, commit in refs.items():
        if ref not in tips:
            commands.append(f"create {ref} {commit}\n")
        elif not repository.is_ancestor(place, commit, tips[ref]):
            aside = f"refs/orchestrator/restored/{commit}"
            tell(f"{ref} in {place} was left as it is. The backup's is at {aside}.")
            commands += [] if aside in tips else [f"create {aside} {commit}\n"]
            tips[aside] = commit
    git.run(place, "update-ref", "--stdin", stdin="".join(commands))

"""Fills an empty data folder from a backup. All is verified first, and no existing ref moves."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import Value
from django.db.models.functions import Replace

from hosting.backups import archive, repositories, submodule_work
from hosting.backups.archive import Manifest, SavedRepository
from hosting.backups.repositories import Tell, Unbundled
from hosting.database import copies, pairing, upgrade
from hosting.serving.serve import claim_data_folder
from landing.models import Landing
from orchestrator.core import db, folders, git, repository
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.home import Home
from projects import inspection
from projects.models import Project
from reviews.capture import marker
from tasks import transcript
from tasks.models import Task
from worktrees import changes, checkouts, checkpoints, snapshots, trashed_files
from worktrees import moves as worktree_moves
from worktrees.models import Checkout, CheckoutState


def restore(file: Path, moves: dict[Path, Path], tell: Tell) -> None:
    with (
        claim_data_folder(settings.HOME) as home,
        tempfile.TemporaryDirectory(dir=home.path) as scratch,
    ):
        _require_empty()
        manifest = archive.unpack(file, content := Path(scratch))
        upgrade.require_known(copies.migrations_in(content / archive.DATABASE), "This archive")
        places = _places(manifest, moves)
        for unbundled in _unbundle_all(manifest, content, places):
            repositories.finish(unbundled, content, tell)
        for name in archive.FOLDERS:
            if (content / name).exists():
                (content / name).replace(home.path / name)
        pairing.require_own_database()
        copies.load(content / archive.DATABASE)
        upgrade.migrate_if_needed()
        _point_rows_at(places, manifest)
        for each in manifest.repositories:
            for task in Task.objects.filter(project=each.project, pk__in=list(each.snapshots)):
                _restore_worktree(task, each, content, Path(manifest.home), tell)


def _require_empty() -> None:
    home = settings.HOME
    kept = (home.worktrees, home.uploads, home.trash, home.clones)
    if any(folder.exists() and any(folder.iterdir()) for folder in kept):
        message = f"{home.path} is not empty. Set ORCH_HOME to a new folder, or move this one away."
        raise Refusal("data_folder_not_empty", message)
    pairing.require_own_database(may_pair=False)
    if Project._meta.db_table in connection.introspection.table_names() and (
        Project.with_trash.exists()
    ):
        message = "The database is not empty. Start from a new one, in a new data folder."
        raise Refusal("data_folder_not_empty", message)


def _places(manifest: Manifest, moves: dict[Path, Path]) -> dict[int, Path]:
    known = [Path(each.path) for each in manifest.repositories]
    if unknown := moves.keys() - set(known):
        names = ", ".join(map(str, known)) or "none"
        raise BadInput("invalid", f"The archive has no {unknown.pop()}. Its repositories: {names}.")
    places = {}
    for saved, old in zip(manifest.repositories, known, strict=True):
        if old not in moves and old.is_relative_to(manifest.home):
            place = settings.HOME.path / old.relative_to(manifest.home)
        elif ((place := moves.get(old, old)) / ".git").exists():
            _require_usable_repository(saved, place)
            _require_free_branches(place, Path(manifest.home))
        elif old not in moves or place.exists():
            message = (
                f"There is no repository at {place}. Clone it there, or give --map {old}=PATH."
            )
            raise Refusal("repository_missing", message)
        places[saved.project] = place
    if len(set(places.values())) < len(places):
        raise BadInput("invalid", "Two repositories cannot go to one place.")
    return places


def _require_usable_repository(saved: SavedRepository, place: Path) -> None:
    inspection.find_repository(place)
    mark = repository.common_dir(place) / marker.FILE
    if saved.marker and mark.exists() and mark.read_text().strip() != saved.marker.strip():
        message = f"The reviews in {place} belong to another data folder. Restore to a fresh clone."
        raise Refusal("repository_unknown", message)


def _require_free_branches(place: Path, old_home: Path) -> None:
    for each in repository.checkouts(place):
        if each.path.is_relative_to(Home(old_home).worktrees) and each.path.exists():
            message = (
                f"The worktrees in {old_home} still have the tasks' branches of {place}. "
                "Move that folder away, or restore to a fresh clone."
            )
            raise Refusal("branch_in_use", message)


def _unbundle_all(manifest: Manifest, content: Path, places: dict[int, Path]) -> list[Unbundled]:
    """Unbundle each repository. If one fails, remove all the repositories that this created."""
    found = []
    with ExitStack() as made:
        for saved in manifest.repositories:
            if is_new := not (place := places[saved.project]).exists():
                made.callback(folders.remove, place)
                repositories.create(saved, place)
            found.append(repositories.unbundle(saved, content, place, is_new=is_new))
        made.pop_all()
    return found


def _point_rows_at(places: dict[int, Path], manifest: Manifest) -> None:
    with db.write(durable=True):
        for pk in places:  # placeholders first: paths are unique, and two may swap
            Project.with_trash.filter(pk=pk).update(path=str(pk))
        for pk, place in places.items():
            Project.with_trash.filter(pk=pk).update(path=str(place))
        here = Replace("path", Value(manifest.home), Value(str(settings.HOME.path)))
        Checkout.objects.update(path=here)
        # Worktrees in the trash were restored with it. All others have yet to be created.
        trashed = Task.with_trash.exclude(trashed_at=None)
        whole = [task.pk for task in trashed if trashed_files.holds_worktree(task.trash_folder)]
        Checkout.objects.exclude(task__in=whole).update(state=CheckoutState.ABSENT)
        # Recovery of a landing from before the backup must not change the person's checkout now.
        Landing.objects.update(persons_checkout="")


def _restore_worktree(
    task: Task, saved: SavedRepository, content: Path, old_home: Path, tell: Tell
) -> None:
    folder, snapshot = task.project.folder, saved.snapshots[str(task.pk)]
    old = old_home / task.checkout.folder.relative_to(settings.HOME.path)
    if not old.exists():
        git.run(folder, "worktree", "remove", "--force", str(old), accept=git.ANY_STATUS)
    backup = checkpoints.adopt(task.checkout, snapshot, "Backup")
    try:
        _require_filters(saved, task, snapshot)
        checkouts.create(task.checkout)
        _bring_files_back(task, snapshot, backup.head)
        troubles = submodule_work.restore(
            task, saved.submodules.get(str(task.pk), {}), content / "bundles"
        )
    except Refusal as refusal:
        news = f"{refusal.message} Undo brings back the files from the backup, commit {snapshot}."
        transcript.notice(task, news, undo=backup)
        tell(f"“{task}” lacks its uncommitted work for now. {news}")
    else:
        for trouble in troubles:
            transcript.notice(task, trouble)
            tell(f"“{task}”: {trouble}")


def _require_filters(saved: SavedRepository, task: Task, snapshot: str) -> None:
    """Refuse if a needed git filter is missing: files would stay encoded, then be encoded twice."""
    folder = task.project.folder
    for name in sorted(set(saved.filters) - set(repository.filters(folder))):
        asked = ("--quiet", "--fixed-strings", "-e", f"filter={name}", snapshot, "--")
        if not git.run(folder, "grep", *asked, "*.gitattributes", accept=(0, 1)).status:
            raise Refusal("no_filter", f"Set up or unlock {name} in {folder} first.")


def _bring_files_back(task: Task, snapshot: str, head: str) -> None:
    folder, tree = task.checkout.folder, snapshot
    if has_moved := repository.resolve(folder, "HEAD") != head:  # during the backup, or since
        tree, conflicts = repository.merged_tree(folder, "HEAD", snapshot)
        if conflicts:
            raise Refusal(
                "branch_moved", f"{task.checkout.branch} has other changes to the same files."
            )
    worktree_moves.apply(task.checkout, changes.tree_to_land(task.checkout), tree)
    git.run(folder, "reset", "--quiet", timeout=git.SLOW_SECONDS)
    if not has_moved:
        snapshots.resume_merge(task.checkout, snapshots.incoming(task.checkout, snapshot))

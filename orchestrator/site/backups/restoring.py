"""Fills an empty data folder from a backup. All is verified first, and no existing ref moves."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import Value
from django.db.models.functions import Replace

from orchestrator.core import db, git, repository
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.home import Home
from orchestrator.site.backups import archive
from orchestrator.site.backups.archive import Manifest, SavedRepository
from orchestrator.site.backups.saving import BUNDLE_SECONDS
from orchestrator.site.database import copies, pairing, upgrade
from orchestrator.site.serving.serve import claim_data_folder
from projects import inspection
from projects.models import Project
from reviews.capture import marker
from tasks import transcript
from tasks.models import Landing, Role, Task
from tasks.storage import trashed_files
from tasks.worktrees import checkout, checkpoints, snapshots

Tell = Callable[[str], None]


def restore(file: Path, moves: dict[Path, Path], tell: Tell) -> None:
    with (
        claim_data_folder(settings.HOME) as home,
        tempfile.TemporaryDirectory(dir=home.path) as scratch,
    ):
        _require_empty()
        manifest = archive.unpack(file, content := Path(scratch))
        upgrade.require_known(copies.migrations_in(content / archive.DATABASE), "This archive")
        places = _places(manifest, moves)
        for each in manifest.repositories:
            _restore_repository(each, content / each.bundle, places[each.project], tell)
        for name in archive.FOLDERS:
            if (content / name).exists():
                (content / name).replace(home.path / name)
        pairing.require_own_database()
        copies.load(content / archive.DATABASE)
        upgrade.migrate_if_needed()
        _point_rows_at(places, manifest)
        for each in manifest.repositories:
            for task in Task.objects.filter(project=each.project, pk__in=list(each.snapshots)):
                _restore_worktree(task, each.snapshots[str(task.pk)], Path(manifest.home), tell)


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
            _require_fit(saved, place)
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


def _require_fit(saved: SavedRepository, place: Path) -> None:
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


def _restore_repository(saved: SavedRepository, bundle: Path, place: Path, tell: Tell) -> None:
    if is_new := not place.exists():
        place.mkdir(parents=True)
        git.run(place, "init", "-b", saved.base_branch, f"--object-format={saved.object_format}")
    listed = git.run(place, "bundle", "unbundle", str(bundle), timeout=BUNDLE_SECONDS).text
    present = git.run(place, "for-each-ref", "--format=%(refname) %(objectname)").text
    tips = dict(map(str.split, present.splitlines()))
    commands = []
    for commit, ref in map(str.split, listed.splitlines()):
        if ref not in tips:
            commands.append(f"create {ref} {commit}\n")
        elif not repository.is_ancestor(place, commit, tips[ref]):
            aside = f"refs/orchestrator/restored/{commit}"
            tell(f"{ref} in {place} was left as it is. The backup's is at {aside}.")
            commands += [] if aside in tips else [f"create {aside} {commit}\n"]
            tips[aside] = commit
    git.run(place, "update-ref", "--stdin", stdin="".join(commands))
    if saved.marker:
        (repository.common_dir(place) / marker.FILE).write_text(saved.marker)
    if is_new and repository.branch_tip(place, saved.base_branch):
        git.run(place, "reset", "--hard", timeout=git.SLOW_SECONDS)
        tell(f"{place} was made from the backup. It has no remote.")


def _point_rows_at(places: dict[int, Path], manifest: Manifest) -> None:
    with db.write(durable=True):
        for pk in places:  # first out of each other's way, since paths are unique
            Project.with_trash.filter(pk=pk).update(path=str(pk))
        for pk, place in places.items():
            Project.with_trash.filter(pk=pk).update(path=str(place))
        here = Replace("worktree", Value(manifest.home), Value(str(settings.HOME.path)))
        Task.with_trash.update(worktree=here)
        # The trash has come back whole. Every other worktree is yet to be made.
        trashed = Task.with_trash.exclude(trashed_at=None)
        whole = [task.pk for task in trashed if trashed_files.holds_worktree(task)]
        Task.with_trash.exclude(pk__in=whole).update(worktree_ready=False, is_prepared=False)
        # No half-done merge of then may be taken back out of a checkout of now.
        Landing.objects.update(checkout="")


def _restore_worktree(task: Task, snapshot: str, old_home: Path, tell: Tell) -> None:
    folder = task.project.folder
    old = old_home / task.folder.relative_to(settings.HOME.path)
    if not old.exists():
        git.run(folder, "worktree", "remove", "--force", str(old), accept=git.ANY_STATUS)
    try:
        if repository.branch_tip(folder, task.branch) != repository.resolve(folder, f"{snapshot}^"):
            raise Refusal("branch_moved", f"{task.branch} stands at another commit here.")
        checkout.create(task)
        git.run(task.folder, "read-tree", "-u", "--reset", snapshot, timeout=git.SLOW_SECONDS)
        git.run(task.folder, "reset", "--quiet", timeout=git.SLOW_SECONDS)
        snapshots.resume_merge(task, snapshots.incoming(task, snapshot))
    except Refusal as refusal:
        news = f"{refusal.message} The files from the backup are in commit {snapshot}."
        transcript.add(task, Role.NOTICE, news, undo=checkpoints.adopt(task, snapshot, "Backup"))
        tell(f"“{task}” has no worktree yet. {news}")

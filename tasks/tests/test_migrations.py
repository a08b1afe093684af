from importlib import import_module
from types import SimpleNamespace

import pytest


@pytest.mark.parametrize(
    ("trashed_at", "is_being_purged", "trash_note", "state"),
    [
        ("then", True, "Its files could not be removed", "purging"),
        ("then", False, "Its files are still being moved", "moving"),
        ("then", False, "", "trashed"),
        (None, False, "", "kept"),
    ],
)
def test_a_released_task_keeps_its_place_on_the_way_to_the_trash(
    trashed_at, is_being_purged, trash_note, state
):
    task = SimpleNamespace(
        trashed_at=trashed_at, is_being_purged=is_being_purged, trash_note=trash_note
    )
    assert import_module("tasks.migrations.0006_fill_checkouts").trash_state(task) == state

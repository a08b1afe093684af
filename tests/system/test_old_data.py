"""Each folder beside this holds a backup that a release wrote, and what its API answered then."""

import json
from pathlib import Path

import pytest

RELEASES = Path(__file__).parent / "old_data"


def assert_holds(now, then, where):
    """A later version may say more, but never less or otherwise."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where} {key}")
    elif isinstance(then, list):
        for one, other in zip(now, then, strict=True):
            assert_holds(one, other, where)
    else:
        assert now == then, where


@pytest.mark.parametrize("release", sorted(each.name for each in RELEASES.iterdir()))
def test_it_opens_whole(release, new_instance):
    restored = new_instance.run("restore", RELEASES / release / "backup.tar.gz")
    assert restored.returncode == 0, restored.stderr
    new_instance.start()
    for path, answer in json.loads((RELEASES / release / "answers.json").read_text()).items():
        assert_holds(new_instance.call("GET", path), answer, path)

import pytest

from tasks.models import Task
from worktrees import changes
from worktrees.diffs import flags

TESTS = "def test_a():\n    pass\n\n\ndef test_b():\n    pass\n"
BASE = {
    "tests/test_app.py": TESTS,
    "app.test.js": "it('works', () => {})\n",
    "package.json": '{"version": "1", "dependencies": {"a": "1"}}',
    "pyproject.toml": '[project]\nname = "a"\ndependencies = ["b"]\n',
    "old.py": f"KEY = 'AKIA{'A' * 16}'\n",
}


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"app.py": "password = input()\n", "README.md": "Use pytest.skip here\n"}, []),
        ({"tests/test_app.py": "def test_a():\n    pass\n"}, ["tests_removed"]),
        ({"tests/test_app.py": None}, ["tests_removed"]),
        ({"tests/test_app.py": None, "tests/app_old.py": TESTS}, ["tests_removed"]),
        ({"big.txt": "line\n" * 500_000}, ["not_all_read"]),
        ({"app.test.js": "\n"}, ["tests_removed"]),
        ({"tests/test_app.py": TESTS.replace("test_b", "test_c")}, []),
        ({"tests/test_app.py": "def test_a(): ...\n", "tests/test_b.py": "def test_b(): ..."}, []),
        ({"tests/test_app.py": f"@pytest.mark.skip\r\n{TESTS}"}, ["tests_skipped"]),
        ({"app.test.js": "it.skip('works', () => {})\n"}, ["tests_skipped"]),
        ({".github/workflows/ci.yml": "on: push\n"}, ["ci_changed"]),
        ({".husky/pre-commit": "true\n"}, ["ci_changed"]),
        ({"web/yarn.lock": "a\n"}, ["dependencies_changed"]),
        ({"package.json": '{"dependencies": {"a": "2"}}'}, ["dependencies_changed"]),
        ({"package.json": '\ufeff{"version": "2", "dependencies": {"a": "1"}}'}, []),
        ({"package.json": "{"}, ["dependencies_changed"]),
        ({"pyproject.toml": '[project]\ndependencies = ["c"]\n'}, ["dependencies_changed"]),
        ({"pyproject.toml": '[project]\nname = "z"\ndependencies = ["b"]\n'}, []),
        ({"é b.py": f"KEY = 'AKIA{'B' * 16}'\n"}, ["secret"]),
        ({"a.sh": f"TOKEN=ghp_{'a1' * 18}\n"}, ["secret"]),
        ({"id": "-----BEGIN RSA " + "PRIVATE KEY-----\n"}, ["secret"]),
        ({"old.py": f"OTHER = 'AKIA{'A' * 16}'\n"}, []),
    ],
)
def test_flags_come_from_the_diff(api, repo, files, wanted):
    repo.commit(BASE)
    task = api.add_project(repo).with_work({path: text or "" for path, text in files.items()})
    for path in (path for path, text in files.items() if text is None):
        (task.worktree.path / path).unlink()
    assert flags.of(repo.path, changes.current(Task.objects.get().checkout)) == wanted

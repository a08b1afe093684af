import os

import pytest

from orchestrator.core import shell_command
from orchestrator.core.home import Home
from orchestrator.core.processes import Owner


@pytest.mark.parametrize(
    ("script", "status", "output"),
    [
        ("(exit 3) && echo skipped\necho went on", 3, ""),
        ("echo a\n! echo b\necho went on", 1, "a\nb\n"),
        ("false || echo a\n\n# it's a comment\necho b # and one more\n", 0, "a\nb\n"),
        ("if false; then\n  echo a\nelse\n  echo b\nfi\necho c", 0, "b\nc\n"),
        ("echo a \\\n  b &&\n  echo 'c\nd' |\n  cat\necho e", 0, "a b\nc\nd\ne\n"),
        ("cat <<END\nfalse\nEND\necho b", 0, "false\nb\n"),
        ("(exit 5) | cat", 5, ""),
        ("shopt -s extglob\n: !(x)\nfalse && echo skipped\necho went on", 1, ""),
        ("set +e\n(exit 4)\necho $?", 0, "4\n"),
        ("echo a\nnowhere", 127, "a\nbash: line 2: nowhere: command not found\n"),
    ],
)
def test_a_strict_script_ends_at_its_first_failed_line(tmp_path, script, status, output):
    shown, owner = [""], Owner(Home(tmp_path))
    strict = shell_command.strict(script)
    ended = shell_command.run(
        strict, tmp_path, os.environ, owner, None, seconds=60, show=shown.append
    )
    assert (ended, shown[-1]) == (status, output)

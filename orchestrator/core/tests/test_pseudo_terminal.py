import os

import pytest

from orchestrator.core import pseudo_terminal


def test_a_folder_that_is_gone_is_an_error_in_the_parent(tmp_path):
    with pytest.raises(FileNotFoundError, match="gone"):
        pseudo_terminal.spawn(["true"], tmp_path / "gone", os.environ, (24, 80))


def test_a_child_that_cannot_run_its_program_exits(tmp_path):
    assert pseudo_terminal.spawn(["echo", "\0"], tmp_path, os.environ, (24, 80)).wait() == 127

import base64
import os
import shlex
import sys
from pathlib import Path

ACP_COMMAND = shlex.join([sys.executable, "-P", str(Path(__file__).with_name("acp_agent.py"))])
REAL_CLIS = ("claude", "codex")
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
# A port is chosen well before it is bound, so test processes keep to ranges of their own.
FIRST_PORT = str(11000 + 1000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]))
NEW_GIT = bool(os.environ.get("TEST_NEW_GIT"))  # set by bin/test-new-git

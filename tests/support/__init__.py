import base64
import shlex
import sys
from pathlib import Path

ACP_COMMAND = shlex.join([sys.executable, "-P", str(Path(__file__).with_name("acp_agent.py"))])
REAL_CLIS = ("claude", "codex")
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)

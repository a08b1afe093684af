"""The product's own settings, over a scratch data folder for each test process."""

import atexit
import os
import shutil
import tempfile

_home = os.environ["ORCH_HOME"] = tempfile.mkdtemp(prefix="orchestrator-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)

from orchestrator.settings import *  # noqa: E402, F403
from orchestrator.settings import DATABASES, HOME  # noqa: E402

# A file, so that threads, WAL and locking are as they are in use.
DATABASES["default"]["TEST"] = {"NAME": str(HOME.database)}
ALLOW_API_KEY_ENV = True
DEMO_AGENT = True
DEMO_WORKSPACE = False
EXTRA_HOSTS = ["testserver"]
MAX_TURNS = None
REVIEW_REQUESTS = True
PUBLIC_URL = ""
SERVICE_HOSTS = False

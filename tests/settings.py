"""The product's own settings, over a scratch data folder for each test process."""

import atexit
import os
import shutil
import tempfile

from tests.support import FIRST_PORT
from tests.support.databases import POSTGRESQL, REDIS

_home = os.environ["ORCH_HOME"] = tempfile.mkdtemp(prefix="orchestrator-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["DATABASE_URL"] = POSTGRESQL and f"{POSTGRESQL}/test_{os.getpid()}"
os.environ["REDIS_URL"] = REDIS
os.environ["ORCH_SERVICE_PORT_BASE"] = FIRST_PORT

from orchestrator.settings import *  # noqa: E402, F403
from orchestrator.settings import DATABASES  # noqa: E402

# On SQLite a file, so that threads, WAL and locking are as they are in use.
DATABASES["default"]["TEST"] = {"NAME": str(DATABASES["default"]["NAME"])}
ALLOW_API_KEY_ENV = True
DEMO_AGENT = True
DEMO_WORKSPACE = False
EXTRA_HOSTS = ["testserver"]
MAX_TURNS = None
REVIEW_REQUESTS = True
PUBLIC_URL = ""
SERVICE_HOSTS = False
SERVICES = True

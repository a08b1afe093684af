"""What the person has entered for each agent. API keys are in files, never in the database."""

import tempfile
from pathlib import Path

from django.conf import settings

from agents.contract import Account, Driver
from agents.models import AgentStatus


def account(driver: Driver) -> Account:
    status = AgentStatus.objects.filter(agent=driver.id).first()
    key = _key_file(driver).read_text() if has_key(driver) else ""
    return Account(key, status.settings if status else {})


def has_key(driver: Driver) -> bool:
    return _key_file(driver).exists()


def store_key(driver: Driver, key: str) -> None:
    file = _key_file(driver)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    # A temporary file is 0600 from the start, and the rename means no turn reads half a key.
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
        draft.write(key)
    Path(draft.name).replace(file)


def remove_key(driver: Driver) -> None:
    _key_file(driver).unlink(missing_ok=True)


def _key_file(driver: Driver) -> Path:
    return Path(settings.HOME.keys, driver.id)

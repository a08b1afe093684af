"""What the person has entered for each agent."""

from agents.contract import Account, Driver
from agents.models import AgentStatus
from orchestrator.core import secret_files


def account(driver: Driver) -> Account:
    status = AgentStatus.objects.filter(agent=driver.id).first()
    return Account(secret_files.read(driver.id), status.settings if status else {})


def has_key(driver: Driver) -> bool:
    return bool(secret_files.read(driver.id))


def store_key(driver: Driver, key: str) -> None:
    secret_files.store(driver.id, key)


def remove_key(driver: Driver) -> None:
    secret_files.remove(driver.id)

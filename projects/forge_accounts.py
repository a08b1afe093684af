"""Adds and removes the forges that need a token."""

from orchestrator.core import db, secret_files
from projects.forges import registry
from projects.models import ForgeAccount


def add(kind: str, url: str, token: str) -> ForgeAccount:
    """Adding an address again replaces its token."""
    registry.verify(url, token)
    secret_files.store(ForgeAccount(url=url).token_name, token)
    with db.write(durable=True):
        return ForgeAccount.objects.get_or_create(url=url, defaults={"kind": kind})[0]


def remove(account: ForgeAccount) -> None:
    secret_files.remove(account.token_name)
    with db.write(durable=True):
        account.delete()

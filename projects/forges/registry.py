"""Finds the forge that an address belongs to. Only this module imports the forges."""

from pathlib import Path

from orchestrator.core import secret_files
from orchestrator.core.errors import Refusal
from projects.forges import addresses, gitea, github
from projects.forges.addresses import Address
from projects.forges.contract import Forge, Unavailable
from projects.forges.github import gh
from projects.models import ForgeAccount


def verify(site: str, token: str) -> None:
    gitea.verify(site, token)


def at(address: Address) -> Forge:
    """A host that the person has not added is taken for GitHub, which needs only `gh`."""
    for account in ForgeAccount.objects.all():
        if _serves(account, address):
            if not (token := secret_files.read(account.token_name)):
                message = f"The token for {account.url} is missing. Add it in Settings → Forges."
                raise Unavailable("forge_token_refused", message)
            return gitea.Gitea(account.url, address.repository, token)
    return github.GitHub(f"https://{address.host}", address.repository)


def _serves(account: ForgeAccount, address: Address) -> bool:
    site = addresses.parse(account.url)
    if not site or site.host != address.host:
        return False
    own_path = f"{site.path}/{address.repository}".lstrip("/")
    return address.is_ssh or (site.port, own_path) == (address.port, address.path)


def of_pull_request(url: str) -> Forge:
    if not (address := addresses.parse(url.rsplit("/", 2)[0])):
        raise Refusal("no_forge", f"{url} is not the address of a pull request.")
    return at(address)


def of_remote(folder: Path, remote: str) -> Forge:
    address = addresses.of_remote(folder, remote) or addresses.parse(gh.repository_of(folder))
    if not address:
        raise Refusal("no_forge", f"The remote {remote} is not on GitHub, Gitea or Forgejo.")
    return at(address)

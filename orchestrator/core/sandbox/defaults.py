"""The part of every policy that depends only on this machine: its secrets and its caches."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from orchestrator.core.sandbox.policy import Access, Policy

_SECRETS_IN_HOME = """
    .ssh .gnupg .password-store .1password .local/share/keyrings .local/share/kwalletd
    .aws .azure .kube .oci .terraform.d/credentials.tfrc.json .vault-token .fly .wrangler
    .netrc .git-credentials .git-credential-cache .pypirc .gem/credentials
    .cargo/credentials .cargo/credentials.toml
    .docker .colima .orbstack .rd
    .mozilla .thunderbird .var/app snap/firefox snap/chromium
    Library/Keychains Library/Cookies Library/Safari
"""
_SECRETS_IN_CONFIG = """
    gcloud doctl hcloud rclone op sops gh glab-cli hub tea git/credentials github-copilot
    google-chrome google-chrome-beta chromium BraveSoftware microsoft-edge vivaldi opera mozilla
"""
_SECRETS_IN_CACHE = "git/credential huggingface/token google-chrome chromium mozilla BraveSoftware"
_MACOS_BROWSERS = ("Google/Chrome", "Chromium", "Firefox", "BraveSoftware", "Microsoft Edge", "Arc")
# Sockets through which a command could use a key, or start another outside the sandbox.
_SESSION_SOCKETS = "bus systemd gnupg keyring gcr docker.sock podman"
_SYSTEM_SOCKETS = "/var/run/docker.sock /run/podman /run/containerd /run/systemd/private"
_PATH_VARIABLES = """
    SSH_AUTH_SOCK GNUPGHOME GH_CONFIG_DIR DOCKER_CONFIG KUBECONFIG CLOUDSDK_CONFIG
    AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS AZURE_CONFIG_DIR
"""
_SECRET_VARIABLES = """
    SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITLAB_TOKEN
    GITEA_TOKEN AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AZURE_CLIENT_SECRET
    GITHUB_ENTERPRISE_TOKEN
"""
_CACHE_VARIABLES = "PIP_CACHE_DIR UV_CACHE_DIR npm_config_cache NPM_CONFIG_CACHE GOMODCACHE"


def machine_policy(temporary: Path) -> Policy:
    """Secrets are hidden. Only `temporary` and the package managers' caches can be written."""
    environment = {"TMPDIR": str(temporary), **_package_manager_settings()}
    policy = Policy(
        temporary, environment=environment, withheld=frozenset(_SECRET_VARIABLES.split())
    )
    policy = policy.with_rules(Access.WRITE, _caches()).with_rules(Access.NONE, _secrets())
    # A program in a cache must not be replaced, and one beside a secret must still run.
    programs = filter(Path.is_absolute, map(Path, [sys.prefix, *os.get_exec_path()]))
    return policy.with_rules(Access.READ, programs).with_rules(Access.WRITE, [temporary])


def _folder(variable: str, usual: str) -> Path:
    return Path.home() / (os.environ.get(variable) or usual)


def _under(folder: Path, names: str) -> Iterator[Path]:
    return (folder / name for name in names.split())


def _named_by(variables: str) -> Iterator[Path]:
    values = (os.environ.get(name, "").removeprefix("unix://") for name in variables.split())
    return (Path(value) for value in values if value.startswith("/"))


def _secrets() -> Iterator[Path]:
    yield from (settings.HOME.path, settings.HOME.temporary)
    yield from _under(Path.home(), _SECRETS_IN_HOME)
    yield from _under(_folder("XDG_CONFIG_HOME", ".config"), _SECRETS_IN_CONFIG)
    yield from _under(_folder("XDG_CACHE_HOME", ".cache"), _SECRETS_IN_CACHE)
    yield from _under(_folder("XDG_RUNTIME_DIR", f"/run/user/{os.getuid()}"), _SESSION_SOCKETS)
    yield from _under(Path("/"), f"{_SYSTEM_SOCKETS} /tmp/tmux-{os.getuid()}")
    yield from (Path.home() / "Library/Application Support" / name for name in _MACOS_BROWSERS)
    yield from _named_by(f"{_PATH_VARIABLES} DOCKER_HOST")


def _pnpm_store() -> Path:
    data = _folder("XDG_DATA_HOME", "Library" if sys.platform == "darwin" else ".local/share")
    return _folder("PNPM_HOME", str(data / "pnpm")) / "store"


def _caches() -> Iterator[Path]:
    """The caches that exist. One whose program is installed is made first."""
    home, cargo = Path.home(), _folder("CARGO_HOME", ".cargo")
    programs = {
        _folder("XDG_CACHE_HOME", ".cache"): "sh",
        home / "Library/Caches": "",
        home / ".npm": "npm",
        _pnpm_store(): "npm",  # which can fetch pnpm
        home / ".yarn/berry": "yarn",
        home / ".bun/install/cache": "bun",
        cargo / "registry": "cargo",
        cargo / "git": "cargo",
        _folder("GOPATH", "go") / "pkg": "",
        home / ".m2/repository": "",
        **dict.fromkeys(_named_by(_CACHE_VARIABLES), "sh"),
    }
    for folder, program in programs.items():
        with suppress(OSError):
            if folder.is_dir() or (program and shutil.which(program)):
                folder.mkdir(parents=True, exist_ok=True)
                yield folder


def _package_manager_settings() -> dict[str, str]:
    """On Linux each writable folder is a mount of its own, so files cannot be linked across."""
    if sys.platform != "linux":
        return {}
    # uv would warn of that, and pnpm would make a second store inside the worktree.
    wanted = {"UV_LINK_MODE": "copy", "pnpm_config_store_dir": str(_pnpm_store())}
    return {name: os.environ.get(name, value) for name, value in wanted.items()}

"""Finds Chromium for the browser tests. Run as a module, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

SHELL = "chromium-headless-shell"  # the same engine, without the browser's own windows to draw
NAMES = (SHELL, "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
# Headless Chromium calls every tab visible, so a test says which ones are not.
SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def find(playwright, env):
    on_path = (shutil.which(name, path=env["PATH"]) for name in NAMES)
    candidates = [env.get("CHROMIUM"), *on_path, playwright.chromium.executable_path]
    return next((path for path in candidates if path and Path(path).is_file()), None)


def installers():
    # Debian's own build first. Ubuntu's package of that name is only a pointer to a snap.
    if (
        os.geteuid() == 0
        and shutil.which("apt-get")
        and "ID=debian" in Path("/etc/os-release").read_text()
    ):
        yield f"apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y {SHELL}"
    libraries = " --with-deps" if os.geteuid() == 0 else ""
    yield f'"{sys.executable}" -m playwright install{libraries} chromium'


def ensure():
    with sync_playwright() as playwright:
        for command in installers():
            if not find(playwright, os.environ):
                print("Installing Chromium for the browser tests.", flush=True)
                subprocess.run(command, shell=True, stdout=subprocess.DEVNULL, check=False)
        if not find(playwright, os.environ):
            sys.exit("Chromium could not be installed. Install it, or set CHROMIUM to its path.")


if __name__ == "__main__":
    ensure()

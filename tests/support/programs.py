"""Installs the programs that tests need. Run as a module, it does so for `bin/test`."""

import os
import shutil
import subprocess
import sys


def require(programs, find=shutil.which):
    """`programs` has each one by its Debian package. Exits, naming those that stay missing."""
    missing = " ".join(package for package, program in programs.items() if not find(program))
    if missing and os.geteuid() == 0 and shutil.which("apt-get"):
        print(f"Installing {missing}.", flush=True)
        command = (
            f"apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qq -y {missing}"
        )
        subprocess.run(command, shell=True, stdout=subprocess.DEVNULL, check=False)
    if lacking := [program for program in programs.values() if not find(program)]:
        sys.exit(f"These tests need {' and '.join(lacking)} on PATH.")


if __name__ == "__main__":
    require(
        {
            "git-lfs": "git-lfs",
            "git-crypt": "git-crypt",
            "curl": "curl",
            "gh": "gh",
            "openssh-client": "ssh-keygen",
        }
    )

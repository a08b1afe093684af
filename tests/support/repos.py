"""Real repositories, driven by plain git and not by the code under test."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, branch="main", files=None, options=()):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "--initial-branch", branch, *options)
        files = {"README.md": "# Sample\n"} if files is None else files
        if files:
            repo.commit(files, "First commit")
        return repo

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.rstrip("\n")

    def write(self, files):
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files, message="Change files"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "--message", message)
        return self.tip()

    def tip(self, revision="HEAD"):
        return self.git("rev-parse", revision)

    def status(self):
        return self.git("status", "--porcelain")

    def hook(self, name, script, folder=".git/hooks"):
        self.write({f"{folder}/{name}": f"#!/bin/sh\n{script}\n"})
        (self.path / folder / name).chmod(0o755)

    def state(self):
        """Every file's bytes, the index and HEAD: all that is the person's in a checkout."""
        files = {
            str(file.relative_to(self.path)): file.read_bytes()
            for file in self.path.rglob("*")
            if file.is_file() and ".git" not in file.relative_to(self.path).parts
        }
        return files, self.git("ls-files", "--stage"), self.git("rev-parse", "HEAD", check=False)


@dataclass(frozen=True)
class Origin:
    bare: Repo
    theirs: Repo

    def gains(self, files, branch="main"):
        """Someone else pushes a commit."""
        self.theirs.git("fetch")
        self.theirs.git("checkout", "-B", branch, f"origin/{branch}")
        commit = self.theirs.commit(files, "Their change")
        self.theirs.git("push", "origin", branch)
        return commit

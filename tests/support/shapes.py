"""Repositories as people really have them.

Each shape has a file of its own kind, `special`, which an agent edits and the person later changes.
"""

from tests.support import NEW_GIT
from tests.support.repos import Repo

LOCAL = ("-c", "protocol.file.allow=always")
CONVENTIONAL = (
    """grep -Eq '^(feat|fix): ' "$1" || { echo "Start it with feat: or fix:"; exit 1; }"""
)


class Plain:
    """`upstream` is where the person's clones come from."""

    special, theirs = "src/special.txt", "src/theirs.txt"
    init_options = clone_options = ()
    attributes = ""
    message = None  # for commits, where the title will not do
    newline = "\n"

    def __init__(self, folder):
        self.folder = folder
        self.upstream = Repo.create(folder / "upstream", options=self.init_options)
        self.fill(self.upstream)

    def fill(self, repo):
        files = dict.fromkeys((self.special, self.theirs, "docs/far.txt"), "first\n")
        repo.commit(files | {".gitattributes": self.attributes}, "feat: add the files")

    def clone(self, name):
        options = ("--quiet", *self.clone_options, f"file://{self.upstream.path}", name)
        Repo(self.folder).git(*LOCAL, "clone", *options)
        self.set_up(repo := Repo(self.folder / name))
        return repo

    def set_up(self, repo):
        """What the person does after cloning."""

    def given_path(self, repo):
        return repo.path

    def person_commits(self, repo):
        repo.commit({self.theirs: f"second{self.newline}"}, "feat: change theirs")

    def has_their_commit(self):
        """A command that passes only in a checkout which is wholly up to date with that."""
        return f"grep -q second {self.theirs}"

    def verify_stored(self, repo, text):
        assert repo.git("show", f"main:{self.special}") == text


class Submodules(Plain):
    clone_options = ("--recurse-submodules",)

    def fill(self, repo):
        super().fill(repo)
        self.library = Repo.create(self.folder / "library", files={"lib.txt": "first\n"})
        repo.git(*LOCAL, "submodule", "add", str(self.library.path), "vendor/lib")
        repo.git("commit", "-m", "Add the library")

    def person_commits(self, repo):
        self.library.commit({"lib.txt": "second\n"})
        Repo(repo.path / "vendor/lib").git("pull", "origin", "main")
        repo.git("commit", "-am", "Bump the library")

    def has_their_commit(self):
        return "grep -q second vendor/lib/lib.txt"

    def verify_stored(self, repo, text):
        super().verify_stored(repo, text)
        assert repo.tip("main:vendor/lib") == self.library.tip()


class Lfs(Plain):
    attributes = "src/* filter=lfs diff=lfs merge=lfs -text\n"

    def fill(self, repo):
        repo.git("lfs", "install")
        super().fill(repo)

    def verify_stored(self, repo, text):
        assert repo.git("show", f"main:{self.special}").startswith("version https://git-lfs")


class GitCrypt(Plain):
    attributes = "src/* filter=git-crypt diff=git-crypt\n"

    def fill(self, repo):
        repo.git("crypt", "init")
        repo.git("crypt", "export-key", str(self.folder / "key"))
        super().fill(repo)

    def set_up(self, repo):
        repo.git("crypt", "unlock", str(self.folder / "key"))

    def verify_stored(self, repo, text):
        assert repo.git("grep", "-al", "GITCRYPT", "main", "--", self.special)


class Shallow(Plain):
    clone_options = ("--depth=1",)


class Sparse(Plain):
    def set_up(self, repo):
        repo.git("sparse-checkout", "set", "src")

    def verify_stored(self, repo, text):
        super().verify_stored(repo, text)
        assert (repo.git("show", "main:docs/far.txt"), (repo.path / "docs").exists()) == (
            "first",
            False,
        )


class Reftable(Plain):
    clone_options = ("--ref-format=reftable",)


class Sha256(Plain):
    init_options = ("--object-format=sha256",)


class BareLayout(Plain):
    def clone(self, name):
        (top := self.folder / name).mkdir()
        Repo(top).git("clone", "--bare", str(self.upstream.path), ".bare")
        (top / ".git").write_text("gitdir: ./.bare\n")
        Repo(top).git("worktree", "add", "-b", "aside", "aside")
        Repo(top).git("worktree", "add", "main", "main")
        return Repo(top / "main")

    def given_path(self, repo):
        return repo.path.parent


class Husky(Plain):
    """Tracked hooks, which run through generated ones in a folder that ignores itself."""

    def fill(self, repo):
        super().fill(repo)
        repo.commit({".husky/pre-commit": "! git diff --cached | grep -q FORBIDDEN\n"})

    def set_up(self, repo):
        repo.hook("pre-commit", 'sh -e "$(dirname "$0")/../pre-commit"', ".husky/_")
        repo.write({".husky/_/.gitignore": "*"})
        repo.git("config", "core.hooksPath", ".husky/_")


class LineEndings(Plain):
    """Files are checked out with CRLF, and one was committed before the rule was."""

    attributes = "*.txt text eol=crlf\n*.bat text\n"
    newline = "\r\n"

    def fill(self, repo):
        repo.commit({"old.bat": "one\r\ntwo\r\n"})
        super().fill(repo)

    def has_their_commit(self):
        return f"printf 'second\\015\\012' | cmp - {self.theirs}"


class StrictMessages(Plain):
    message = "feat: do the work"

    def set_up(self, repo):
        repo.hook("commit-msg", CONVENTIONAL)


SHAPES = [
    Plain,
    Submodules,
    Lfs,
    GitCrypt,
    Shallow,
    Sparse,
    Sha256,
    BareLayout,
    Husky,
    LineEndings,
    StrictMessages,
]
SHAPES += [Reftable] * NEW_GIT

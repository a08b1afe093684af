"""A stopped instance's data folder and repositories, packed so that they open anywhere, any day.

It names no table, since it works on a database that is not migrated yet.
"""

import json
import re
import sqlite3
import tarfile
from contextlib import closing
from datetime import UTC, date, datetime

from tests.support.repos import Repo

PREFIX = "/tmp/orchestrator-old-data"
_LEFT_OUT = re.compile(r"\./data/(locks|logs|secret-key)$|.*/hooks/.*\.sample$")
_LINK_FILES = (".git", "gitdir", "config", "FETCH_HEAD", "github.json")
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?=[T ]\d\d:)")


def pack(archive):
    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if _LEFT_OUT.match(member.name) else member

    with tarfile.open(archive, "w:xz") as tar:
        tar.add(PREFIX, ".", filter=anonymous)


class StoredFolders:
    """Unpacks a release's folders into `root`."""

    def __init__(self, release, root):
        self.root = root
        written = json.loads((release / "written.json").read_text())
        self.ids = written["ids"]
        self._age = datetime.now(UTC).date() - date.fromisoformat(written["on"])
        self.answers = json.loads(self._moved((release / "answers.json").read_text()))
        with tarfile.open(release / "folders.tar.xz") as tar:
            tar.extraction_filter = getattr(tarfile, "tar_filter", None)
            tar.extractall(root)
        for file in list(root.rglob("*")):
            if file.name in _LINK_FILES and file.is_file():
                file.write_text(self._moved(file.read_text()))
        for link in root.rglob(".git"):  # unpacking gave every file a new inode
            Repo(link.parent).git("update-index", "-q", "--unmerged", "--refresh", check=False)
        self._move_rows(root / "data/orchestrator.sqlite3")

    def _moved(self, text):
        """Times move too, by whole days, or the trash would expire as the archive ages."""
        text = _DAY.sub(lambda day: str(date.fromisoformat(day[0]) + self._age), text)
        return text.replace(PREFIX, str(self.root))

    def _move_rows(self, file):
        with closing(sqlite3.connect(file)) as database, database:
            database.create_function("moved", 1, self._moved)
            columns = database.execute(
                "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c"
                " WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite_%'"
            ).fetchall()
            for table, column in columns:
                name = f'"{column}"'
                database.execute(
                    f'UPDATE "{table}" SET {name} = moved({name})'
                    f" WHERE CASE typeof({name}) WHEN 'text' THEN {name} != moved({name}) END"
                )

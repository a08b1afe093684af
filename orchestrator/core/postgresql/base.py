"""Django's PostgreSQL backend, changed to give the same guarantees as our SQLite setup.

There is one writer at a time, so a check inside a transaction holds until its commit, and ids are
in commit order. Whatever SQLite can store, this can too.
"""

import json
from typing import Any

from django.db import OperationalError
from django.db.backends.postgresql import base, operations
from psycopg.types.string import StrDumperUnknown

from orchestrator.core.text import storable

_WRITER_LOCK = 8420
# A process that froze or lost the network in mid-write must not hold up all the others.
_LONGEST_PAUSE = "20s"


class _TextDumper(StrDumperUnknown):
    def dump(self, obj: str) -> Any:
        return super().dump(storable(obj) if "\0" in obj else obj)


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: Any) -> str:
        return json.dumps(value, cls=encoder)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    # jsonb would reorder keys, and refuse the escapes of file names that are not UTF-8.
    data_types = base.DatabaseWrapper.data_types | dict.fromkeys(
        ("CharField", "SlugField", "JSONField"), "text"
    )

    def get_new_connection(self, conn_params: Any) -> Any:
        connection = super().get_new_connection(conn_params)
        connection.adapters.register_dumper(str, _TextDumper)
        return connection

    def ensure_connection(self) -> None:
        """Reconnect if the connection has closed: our threads outlast a restart of PostgreSQL."""
        if self.connection is not None and self.connection.closed and not self.in_atomic_block:
            self.connection = None
        super().ensure_connection()

    def set_autocommit(self, autocommit: bool, *arguments: Any, **options: Any) -> None:
        super().set_autocommit(autocommit, *arguments, **options)
        if autocommit:
            return
        try:
            self._wait_for_other_writers()
        except OperationalError:
            # A dead connection shows only on its first statement. Nothing is written yet, so retry.
            super().set_autocommit(autocommit, *arguments, **options)
            self._wait_for_other_writers()

    def _wait_for_other_writers(self) -> None:
        try:
            with self.wrap_database_errors:
                self.connection.execute(
                    f"SET LOCAL idle_in_transaction_session_timeout = '{_LONGEST_PAUSE}'; "
                    f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
                )
        except BaseException:
            self.connection.close()  # or else it would stay in a transaction that nobody ends
            raise

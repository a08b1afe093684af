"""Each private or undocumented part of a library that we rely on.

pyproject.toml caps every library named here. Raise a cap only when these pass on the new version.
"""

import inspect
import io
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from importlib.metadata import version

import pytest


@contextmanager
def relied_on(library, user):
    """Imports go inside it, so that a module that has moved is explained too."""
    try:
        yield
    except Exception as error:
        pytest.fail(
            f"{library} {version(library)} has changed a private API that {user} relies on: "
            f"{error!r}. Adapt that code, or lower the cap in pyproject.toml."
        )


def parameters(function):
    return list(inspect.signature(function).parameters)


def test_the_claude_client_sends_control_requests_of_our_own():
    with relied_on("claude-agent-sdk", "agents/drivers/claude/turn.py"):
        from claude_agent_sdk import ClaudeSDKClient
        from claude_agent_sdk._internal.query import Query

        assert ClaudeSDKClient()._query is None
        assert "self._query = Query(" in inspect.getsource(ClaudeSDKClient)
        assert inspect.iscoroutinefunction(Query._send_control_request)
        assert parameters(Query._send_control_request)[:3] == ["self", "request", "timeout"]
        assert parameters(Query._handle_control_request) == ["self", "request"]


def test_the_claude_sdk_bundles_its_cli_where_we_look():
    with relied_on("claude-agent-sdk", "agents/drivers/claude/cli.py"):
        from agents.drivers.claude import cli

        assert os.access(cli.path(), os.X_OK)


def test_the_codex_client_hands_us_notifications_and_requests_in_order(tmp_path, monkeypatch):
    fake = tmp_path / "codex"
    fake.write_text(
        """#!/bin/sh
        echo '{"method": "patch", "params": {"n": 1}}'
        echo '{"id": 1, "method": "approve", "params": {"n": 2}}'
        read answer"""
    )
    fake.chmod(0o755)
    monkeypatch.setenv("CODEX_CLI_PATH", str(fake))
    heard, was_asked = [], threading.Event()

    def answer(*request):
        heard.append(request)
        was_asked.set()
        return {}

    with relied_on("openai-codex", "agents/drivers/codex/server.py"):
        from agents.contract import Account
        from agents.drivers.codex.server import AppServer

        with AppServer(Account(), tmp_path, {}, answer, lambda *news: heard.append(news)):
            was_asked.wait(30)
        assert heard == [("patch", {"n": 1}), ("approve", {"n": 2})]


def test_hueys_worker_and_scheduler_run_one_step_at_a_time():
    with relied_on("huey", "orchestrator/core/jobs/queues.py"):
        from huey import MemoryHuey, crontab
        from huey.consumer import Scheduler, Worker

        huey, stopping, steps = MemoryHuey(), threading.Event(), []
        stopping.set()  # so that the scheduler does not wait out its interval

        class Watched(Worker):
            def sleep(self):
                steps.append("slept")

        assert parameters(Worker)[:5] == [
            "huey",
            "stop_flag",
            "default_delay",
            "max_delay",
            "backoff",
        ]
        assert parameters(Scheduler)[:4] == ["huey", "stop_flag", "interval", "periodic"]
        huey.periodic_task(crontab(), name="chore")(lambda: steps.append("ran"))
        Scheduler(huey, stopping, 60, True).loop()
        worker = Watched(huey, stopping, 2, 2, 1)
        worker.loop()
        worker.loop()
        assert steps == ["ran", "slept"]


# In a process of its own, because Twisted's reactor can run only once.
_DAPHNE = """
import socket
from daphne.server import Server, reactor

async def application(scope, receive, send):
    transport = send.args[0].transport
    print(scope["type"], type(transport).__module__, transport.getHost().port == address[1])
    clients.pop()
    if not clients:
        reactor.stop()

class Watched(Server):
    def kill_all_applications(self):
        print("killing", callable(super().kill_all_applications))

def adopt():
    reactor.adoptStreamPort(listener.fileno(), listener.family, server.http_factory)

listener = socket.create_server(("127.0.0.1", 0))
listener.setblocking(False)
address = listener.getsockname()
clients = [plain := socket.create_connection(address), web := socket.create_connection(address)]
plain.sendall(b"GET / HTTP/1.1\\r\\nHost: x\\r\\n\\r\\n")
web.sendall(
    b"GET / HTTP/1.1\\r\\nHost: x\\r\\nConnection: Upgrade\\r\\nUpgrade: websocket\\r\\n"
    b"Sec-WebSocket-Version: 13\\r\\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\\r\\n\\r\\n"
)
server = Watched(application, endpoints=["adopted"], ready_callable=adopt)
server.endpoints = []
server.run()
"""


def test_daphne_serves_an_adopted_socket_and_shows_each_connections_transport():
    with relied_on("daphne", "hosting/management/commands/web.py or services/proxy.py"):
        ran = subprocess.run(
            [sys.executable, "-c", _DAPHNE], capture_output=True, text=True, timeout=60
        )
        assert sorted(ran.stdout.splitlines()) == [
            "http twisted.internet.tcp True",
            "killing True",
            "websocket twisted.internet.tcp True",
        ], ran.stderr


def test_a_twisted_transport_tells_how_much_it_has_not_sent():
    with relied_on("twisted", "services/proxy.py"):
        from twisted.internet.abstract import FileDescriptor
        from twisted.internet.testing import MemoryReactor

        transport = FileDescriptor(MemoryReactor())
        assert not transport.connected
        transport.connected, transport.writeSomeData = True, lambda data: 0
        transport.write(b"abc")
        transport.doWrite()  # moves it from the one buffer to the other
        transport.write(b"de")
        assert len(transport.dataBuffer) + transport._tempDataLen == 5


def test_django_makes_a_request_from_a_scope_and_checks_host_names():
    with relied_on("django", "orchestrator/core/gate.py"):
        from django.core.handlers.asgi import ASGIRequest
        from django.http.request import split_domain_port, validate_host

        scope = {"method": "GET", "path": "/a", "query_string": b"b=c", "headers": [(b"d", b"e")]}
        request = ASGIRequest(scope, io.BytesIO())
        assert (request.path, request.GET["b"], request.headers["D"]) == ("/a", "c", "e")
        hosts = ("A.test:80", "[::1]", "a@b")
        assert [*map(split_domain_port, hosts)] == [("a.test", "80"), ("[::1]", ""), ("", "")]
        assert validate_host("a.b.test", [".b.test"])
        assert not validate_host("a.b.test", ["b.test", ""])


def test_djangos_admin_has_a_change_view_without_a_transaction():
    with relied_on("django", "orchestrator/core/admin.py"):
        from django import forms
        from django.contrib.admin import ModelAdmin

        view = ModelAdmin._changeform_view
        assert parameters(view) == ["self", "request", "object_id", "form_url", "extra_context"]
        assert "atomic" not in inspect.getsource(view)

        class Named(forms.Form):
            name = forms.CharField(initial="now")

        form = Named({"name": "shown", "initial-name": "shown"})
        form.fields["name"].show_hidden_initial = True
        assert not form.has_changed()


def test_django_tells_of_migrations_and_transactions(db):
    with relied_on("django", "hosting/database/ or orchestrator/core/git.py"):
        from django.db import connection, transaction
        from django.db.migrations.executor import MigrationExecutor
        from django.db.migrations.loader import MigrationLoader
        from django.db.migrations.recorder import MigrationRecorder

        executor, first = MigrationExecutor(connection), ("sessions", "0001_initial")
        leaves = executor.loader.graph.leaf_nodes()
        assert first in MigrationLoader(None).disk_migrations
        assert first in MigrationRecorder(connection).applied_migrations()
        assert first in executor.loader.applied_migrations
        assert executor.migration_plan(leaves) == []
        assert executor.migration_plan(leaves, clean_start=True)
        event = executor.migrate(None, []).apps.get_model("core", "Event")
        assert event._meta.auto_field.name == "id"
        assert event._meta.db_table in connection.introspection.table_names()
        with transaction.atomic():
            assert connection.in_atomic_block


def test_djangos_postgresql_backend_has_what_ours_overrides():
    with relied_on("django", "orchestrator/core/postgresql/base.py"):
        from django.db.backends.postgresql.base import DatabaseWrapper

        assert {"CharField", "SlugField", "JSONField"} <= DatabaseWrapper.data_types.keys()
        assert parameters(DatabaseWrapper.ops_class.adapt_json_value)[1:] == ["value", "encoder"]
        assert DatabaseWrapper.get_new_connection
        assert DatabaseWrapper.ensure_connection
        assert parameters(DatabaseWrapper.set_autocommit)[:2] == ["self", "autocommit"]
        assert DatabaseWrapper.wrap_database_errors


def test_psycopg_sends_text_through_the_dumper_that_ours_extends():
    with relied_on("psycopg", "orchestrator/core/postgresql/base.py"):
        from psycopg import adapters
        from psycopg.adapt import PyFormat
        from psycopg.types.string import StrDumperUnknown

        assert adapters.get_dumper(str, PyFormat.AUTO).oid == StrDumperUnknown.oid
        assert StrDumperUnknown(str).dump("é") == "é".encode()

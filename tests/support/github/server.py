"""Serves the stand-in for GitHub on a Unix socket, with GitHub's own statuses and headers.

With TEST_GITHUB_SCHEMA, the path of GitHub's published schema, every query, argument and answer is
checked against that. It takes seconds to load, so other tests only follow a query's selections.
"""

import atexit
import json
import os
import re
import shutil
import socketserver
import tempfile
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import graphql

from tests.support.github import site

SITES = {}  # by token
_SCHEMA_FILE = os.environ.get("TEST_GITHUB_SCHEMA")
_LOG = "2026-01-01T00:00:00Z \x1b[31mFAILED\x1b[0m ``` in job {}\n"


@cache
def socket():
    folder = tempfile.mkdtemp(prefix="gh-", dir="/tmp")  # a socket's path must be short
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    server = socketserver.ThreadingUnixStreamServer(f"{folder}/api", _Handler)
    server.daemon_threads = True
    if _SCHEMA_FILE:
        _schema()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address


@cache
def _schema():
    return graphql.build_client_schema(
        json.loads(Path(_SCHEMA_FILE).read_text()), assume_valid=True
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers and (size := int(self.rfile.readline(), 16)):
            sent += self.rfile.read(size + 2)[:-2]
        with SITES[self.headers["Authorization"].split()[-1]].changing() as state:
            status, body, headers = _answer(state, self.path, json.loads(sent or "{}"))
        kind = "text/plain" if isinstance(body, str) else "application/json"
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def _answer(state, path, sent):
    mutation = re.match(r"mutation \w+\(.*?\) { (\w+)", sent.get("query", ""))
    state["calls"].append({mutation[1] if mutation else "read": path, **sent.get("variables", {})})
    if not state["signed_in"]:
        return 401, {"message": "Bad credentials"}, {}
    if state.get("trouble") == "down":
        return 502, "Bad Gateway", {}
    if state.get("trouble") == "rate_limited":
        error = {"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}
        reset = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 1200}
        return 200, {"errors": [error]}, reset
    if path.endswith("/graphql"):
        return 200, _execute(site.root(state), sent["query"], sent.get("variables", {})), {}
    if job := re.search(r"/repos/team/app/actions/jobs/(\d+)/logs$", path):
        return 200, _LOG.format(job[1]), {}
    if person := re.search(r"/repos/team/app/collaborators/(\w+)/permission$", path):
        if state.get("may_not_push"):
            return 403, {"message": "Must have push access to view collaborator permission."}, {}
        return 200, {"permission": "write" if person[1] in site.WRITERS else "read"}, {}
    return 404, {"message": "Not Found"}, {}


def _value(holder, name, arguments):
    return holder[name](**arguments) if callable(holder[name]) else holder[name]


def _execute(root, query, variables):
    if _SCHEMA_FILE:
        return graphql.graphql_sync(
            _schema(),
            query,
            root,
            variable_values=variables,
            field_resolver=lambda holder, info, **given: _value(holder, info.field_name, given),
        ).formatted
    operation, *fragments = graphql.parse(query).definitions
    walk = _Walk({each.name.value: each for each in fragments}, variables)
    data = walk.select(root, operation, [])
    return {"data": data, **({"errors": walk.errors} if walk.errors else {})}


class _Walk:
    def __init__(self, fragments, variables):
        self.fragments, self.variables, self.errors = fragments, variables, []

    def select(self, value, node, path):
        if isinstance(value, list):
            return [self.select(each, node, [*path, at]) for at, each in enumerate(value)]
        if value is None or not node.selection_set:
            return value
        found = {}
        for each in node.selection_set.selections:
            if each.kind == "field":
                key = (each.alias or each.name).value
                found[key] = self._field(value, each, [*path, key])
                continue
            fragment = self.fragments[each.name.value] if each.kind == "fragment_spread" else each
            if fragment.type_condition.name.value == value["__typename"]:
                found |= self.select(value, fragment, path)
        return found

    def _field(self, holder, field, path):
        given = {
            each.name.value: graphql.value_from_ast_untyped(each.value, self.variables)
            for each in field.arguments or ()
        }
        arguments = {name: value for name, value in given.items() if value is not graphql.Undefined}
        try:
            return self.select(_value(holder, field.name.value, arguments), field, path)
        except graphql.GraphQLError as error:
            self.errors.append({"message": error.message, "path": path})
            return None

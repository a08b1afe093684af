import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agents.drivers.demo.script import Directive, parse
from tests.support.scripted_model import anthropic, openai
from tests.support.scripted_model.steps import CALLS, Step, tokens

APIS = {"/v1/messages": anthropic, "/v1/responses": openai}
FAILURES = {  # kind: Anthropic's error type, OpenAI's error code, message
    "auth": ("authentication_error", "invalid_api_key", "Invalid API key"),
    "usage": ("rate_limit_error", "usage_limit_reached", "Usage limit reached"),
    "rate": ("rate_limit_error", "rate_limit_exceeded", "Rate limit exceeded"),
    "context": ("invalid_request_error", "context_length_exceeded", "prompt is too long"),
    "invalid": ("invalid_request_error", "invalid_request_error", "Invalid request"),
    "overloaded": ("overloaded_error", "server_is_overloaded", "Overloaded"),
    "server": ("api_error", "server_error", "Internal server error"),
}


class ScriptedModel(ThreadingHTTPServer):
    """As a context manager it serves from a thread. `requests` holds each model request's body."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.keys = set()  # the API keys that were presented
        self.answer = None  # for a prompt that can hold no script: every request gets this
        self.script = None  # played by the next request, in place of its own
        self.plan_use = None  # such as (42, 10): the percent used of 5 hours and of 7 days
        self.is_on_extra_usage = False
        self.outage = None  # such as "401": every request fails so, whatever its script

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    @property
    def last_request(self):
        """All that the model was last sent, as text to search."""
        return json.dumps(self.requests[-1], ensure_ascii=False)


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, format, *args):
        pass

    def do_GET(self):
        self.send_error(426)  # no WebSockets here, which Codex tries first with its own provider

    def do_POST(self):
        path = self.path.partition("?")[0]
        with suppress(ConnectionError):  # an interrupted CLI hangs up mid-response
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if path == "/v1/messages/count_tokens":
                self.reply(200, {"input_tokens": tokens(body)})
            elif path in APIS:
                self.server.requests.append(body)
                self.server.keys.add(self.headers["x-api-key"] or self.headers["Authorization"])
                self.play(APIS[path], body)
            else:
                self.send_error(404)

    def play(self, api, body):
        step, call = api.next_step(body), None
        if self.server.script:
            step, self.server.script = Step(0, parse(self.server.script)), None
        if self.server.answer:
            step = Step(0, [Directive("say", self.server.answer)])
        if self.server.outage:
            step = Step(0, [Directive("fail", self.server.outage)])
        try:
            for directive in step.directives:
                directive.check()
            if failure := step.find("fail"):
                list(step.text())  # for its pauses
                return self.fail(api, *failure.failure())
            if directive := step.find(*CALLS):
                call = api.tool_call(body, step, directive)
        except ValueError as error:
            step = Step(step.number, [Directive("say", f"Script error: {error}")])
        return self.reply(200, api.respond(body, step, call), _plan_headers(self.server))

    def fail(self, api, status, kind):
        name, code, message = FAILURES[kind]
        error = {"type": name if api is anthropic else code, "code": code, "message": message}
        if kind == "usage":
            error["resets_at"] = int(time.time()) + 3600
        if kind == "context" and api is openai:  # Codex recognises this one inside the stream
            self.reply(200, [{"type": "response.failed", "response": {"error": error}}])
        else:
            headers = _limit_headers(error["resets_at"]) if kind == "usage" else {}
            self.reply(status, {"type": "error", "error": error}, headers)

    def reply(self, status, value, headers=None):
        """Send one JSON object, or a stream of events."""
        whole = isinstance(value, dict)
        self.send_response(status)
        self.send_header("Content-Type", "application/json" if whole else "text/event-stream")
        for header in (headers or {}).items():
            self.send_header(*header)
        self.end_headers()
        for part in [value] if whole else value:
            data = json.dumps(part)
            self.wfile.write(
                (data if whole else f"event: {part['type']}\ndata: {data}\n\n").encode()
            )


def _limit_headers(resets_at):
    """As a subscription's limit is announced."""
    return {
        "x-should-retry": "false",
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": str(resets_at),
    }


def _plan_headers(server):
    """As each API reports a subscription's windows. Claude reads them only with such a login."""
    if not server.plan_use:
        return {}
    claude, now = "anthropic-ratelimit-unified", int(time.time())
    headers = {f"{claude}-status": "allowed", f"{claude}-representative-claim": "five_hour"}
    windows = (("5h", "primary", 300), ("7d", "secondary", 10_080))
    for percent, (short, rank, minutes) in zip(server.plan_use, windows, strict=True):
        headers |= {
            f"{claude}-{short}-utilization": percent / 100,
            f"{claude}-{short}-reset": now + 30 * minutes,
            f"x-codex-{rank}-used-percent": percent,
            f"x-codex-{rank}-window-minutes": minutes,
            f"x-codex-{rank}-reset-at": now + 30 * minutes,
        }
    if server.is_on_extra_usage:
        headers |= {f"{claude}-status": "rejected", f"{claude}-overage-status": "allowed"}
    return headers

"""The one exception family for everything that Orchestrator declines to do."""

from orchestrator.core.text import storable


class Refusal(Exception):
    """A code for scripts, and a sentence for people that names the cause and the way out."""

    status = 409

    def __init__(self, code: str, message: str, *, retryable: bool = False, **more: object) -> None:
        """`more` holds extra top-level keys for the JSON response."""
        message = storable(message)  # it may name a file whose name is not UTF-8
        super().__init__(message)
        self.code = code
        self.message = message
        self.retryable = retryable
        self.more = more

    @property
    def json(self) -> dict[str, object]:
        error = {"code": self.code, "message": self.message, "retryable": self.retryable}
        return {"error": error, **self.more}


class BadInput(Refusal):
    status = 400


class NotLoggedIn(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class WrongMethod(Refusal):
    status = 405


class Unprocessable(Refusal):
    status = 422


class Fault(Refusal):
    status = 500


class RateLimited(Refusal):
    status = 429


class DiskFull(Refusal):
    status = 507

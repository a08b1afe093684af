import logging
import re

# Our own tokens, the agents' API keys, GitHub's tokens, a JWT, and a password in a URL.
_SECRET = re.compile(
    r"\b(?:orch_|sk-|gh[pousr]_|github_pat_)[\w-]{20,}"
    r"|(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+"
    r"|(?<=://)[^/\s@]+(?=@)"
)


class WithoutSecrets(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub("[secret]", super().format(record))

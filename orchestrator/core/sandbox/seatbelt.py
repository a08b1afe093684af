"""A policy as a Seatbelt profile, for macOS."""

import json

from orchestrator.core.sandbox.policy import Access, Policy

PROGRAM = "/usr/bin/sandbox-exec"

_START = """(version 1)
(allow default)
(deny file-write* signal lsopen appleevent-send)
(allow signal (target same-sandbox))
(allow file-write* (subpath "/dev"))"""
_RULES = {
    Access.NONE: "(deny file-read-data file-write* network-outbound (subpath {0}))",
    Access.READ: "(allow file-read-data network-outbound (subpath {0})) (deny file-write* (subpath {0}))",  # noqa: E501
    Access.WRITE: "(allow file-read-data file-write* network-outbound (subpath {0}))",
}


def arguments(policy: Policy) -> list[str]:
    """Seatbelt follows the last rule that matches, so the outermost paths come first."""
    rules = (
        _RULES[access].format(json.dumps(str(path), ensure_ascii=False))
        for path, access in sorted(policy.rules.items())
    )
    return [PROGRAM, "-p", "\n".join([_START, *rules])]

"""The flags that come from a diff's lines. This runs in a helper process."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from orchestrator.core.budgets.timer import OutOfTime, time_limit

_LINE_CHARACTERS = 2000
_TEST = re.compile(
    r"""^\s*(?:(?:async\s+)?def\s+(test\w*)|func\s+(Test\w+)|(\#\[(?:\w+::)?test\b|@Test\b|\[Fact\])
    |[xf]?(?:it|test)(?:\.\w+)*[\s(]+(["'`].*?["'`]))""",
    re.VERBOSE,
)
_SKIP = re.compile(
    r"""\b(?:pytest\.(?:mark\.)?(?:skip|xfail)|unittest\.(?:skip|expectedFailure)|skipTest\()
    |@skip(?:If|Unless)?\b|\b(?:it|test|describe)\.(?:skip|only|todo|fixme)\b
    |^\s*x(?:it|test|describe)\b|\bt\.Skip|\#\[ignore|@(?:Disabled|Ignore)\b""",
    re.VERBOSE,
)
_LEFT_OUT = (
    # These take ordinary test data and addresses for secrets.
    *("IPPublicDetector", "BasicAuthDetector", "ArtifactoryDetector"),
    # These are for rare services, and take twice as long as all the rest.
    *("IbmCloudIamDetector", "IbmCosHmacDetector", "SoftlayerDetector", "CloudantDetector"),
)


def find(tests: list[bytes], everything: list[bytes], seconds: float) -> list[str]:
    """Each item is one file's hunks. If time runs out, the flags say so."""
    found, patterns = [], _secret_patterns()
    with suppress(OutOfTime), time_limit(seconds):
        if _removes_tests(tests):
            found.append("tests_removed")
        if any(_skips(hunks, "+") > _skips(hunks, "-") for hunks in tests):
            found.append("tests_skipped")
        for hunks in everything:
            added, removed = ("\n".join(_lines(hunks, mark)) for mark in "+-")
            matches = (match[0] for each in patterns for match in each.finditer(added))
            if any(match not in removed for match in matches):
                found.append("secret")
                break
        return found
    return [*found, "not_all_read"]


def _lines(hunks: bytes, mark: str) -> Iterator[str]:
    lines = hunks.decode(errors="replace").split("\n")
    return (line[1:_LINE_CHARACTERS] for line in lines if line.startswith(mark))


def _skips(hunks: bytes, mark: str) -> int:
    return sum(bool(_SKIP.search(line)) for line in _lines(hunks, mark))


def _test_names(hunks: bytes, mark: str) -> Counter[str]:
    matches = filter(None, map(_TEST.match, _lines(hunks, mark)))
    return Counter("".join(match.groups("")) for match in matches)


def _removes_tests(tests: list[bytes]) -> bool:
    """A test that was renamed, or moved to another file, does not count."""
    files = [(_test_names(hunks, "-"), _test_names(hunks, "+")) for hunks in tests]
    every_added = {name for removed, added in files for name in added - removed}
    return any(
        sum(count for name, count in (removed - added).items() if name not in every_added)
        > (added - removed).total()
        for removed, added in files
    )


@cache
def _secret_patterns() -> list[re.Pattern[str]]:
    """Only the library's patterns are used. Its detectors would test a secret over the network."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: Iterable[type[object]] = get_mapping_from_secret_type_to_class().values()
    wanted = (each() for each in detectors if each.__name__ not in _LEFT_OUT)
    return [pattern for detector in wanted for pattern in getattr(detector, "denylist", ())]

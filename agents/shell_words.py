"""Recognises the shell commands whose whole meaning is in their words."""

import re
import shlex

# Quoted text with nothing for the shell to expand, or characters that are no operator.
_WORDS = r"""(?:'[^']*'|"[^"$`\\]*"|[^\n\r;&|<>()$`\\'"{}#])++"""
_READERS = {"cat", "cut", "egrep", "fgrep", "grep", "head", "ls", "nl", "pwd", "tail", "wc"}
_READERS |= {"find", "rg", "git blame", "git diff", "git grep", "git log", "git ls-files"}
_READERS |= {"git show", "git status"}
# The options by which those write a file or start a program. Git accepts abbreviations.
_UNSAFE_OPTION = re.compile(
    r"-(delete|(tool)?exec|ok|fprint|fls|[A-Za-z]*O|-o[up]|-ext|-pre|-hostname-bin)"
)


def of_one_command(line: str) -> list[str]:
    """Its words, or none if it has operators, redirections, substitutions or several lines."""
    return shlex.split(line) if re.fullmatch(_WORDS, line) else []


def are_plain(words: list[str]) -> bool:
    """Whether there are any, and none is an option that writes a file or starts a program."""
    return bool(words) and not any(map(_UNSAFE_OPTION.match, words))


def only_reads(line: str) -> bool:
    """Whether it is a pipeline of programs that read and search."""
    if not re.fullmatch(rf"{_WORDS}(?:\|{_WORDS})*", line):
        return False
    return all(
        {"".join(words[:1]), " ".join(words[:2])} & _READERS and are_plain(words)
        for words in map(of_one_command, re.findall(_WORDS, line))
    )

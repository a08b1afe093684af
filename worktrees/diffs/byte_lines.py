"""Finds and shortens lines in a large text, without splitting or decoding all of it."""

from django.template.defaultfilters import filesizeformat

_CHUNK = 2**16
_LEAD_BYTES = 200  # how much is shown before the first difference between two long lines


def count(data: bytes) -> int:
    return data.count(b"\n") + bool(data and not data.endswith(b"\n"))


def offset_after(data: bytes, lines: int, offset: int = 0) -> int:
    """The offset of the line that starts `lines` lines after `offset`."""
    while offset < len(data) and (found := data.count(b"\n", offset, offset + _CHUNK)) < lines:
        offset, lines = offset + _CHUNK, lines - found
    while lines and offset < len(data):
        offset, lines = data.find(b"\n", offset) + 1 or len(data), lines - 1
    return min(offset, len(data))


def take(data: bytes, offset: int, lines: int) -> list[bytes]:
    piece = data[offset : offset_after(data, lines, offset)]
    return piece.removesuffix(b"\n").split(b"\n") if piece else []


def decoded(data: bytes) -> str:
    """Escapes invalid bytes. With one replacement character for all, changes would not show."""
    return data.decode(errors="backslashreplace")


def shortened(line: bytes, most: int, other: bytes = b"") -> str:
    """At most `most` bytes of the line, including where it starts to differ from `other`."""
    if len(line) <= most:
        return decoded(line)
    shared = _shared_start(line, other)
    start = _character_start(line, shared - _LEAD_BYTES) if shared > most // 2 else 0
    end = _character_start(line, start + most)
    return _left_out(start) + decoded(line[start:end]) + _left_out(len(line) - end)


def _left_out(size: int) -> str:
    return f"[… {filesizeformat(size)} of this line left out …]" if size > 0 else ""


def _shared_start(one: bytes, other: bytes) -> int:
    length, step = 0, _CHUNK
    while step:
        piece = one[length : length + step]
        if len(piece) == step and other.startswith(piece, length):
            length += step
        else:
            step //= 2
    return length


def _character_start(line: bytes, at: int) -> int:
    """In UTF-8, up to three bytes of the form 10xxxxxx follow a character's first."""
    starts = (each for each in range(at, at - 4, -1) if each >= len(line) or line[each] >> 6 != 2)
    return next(starts, at)

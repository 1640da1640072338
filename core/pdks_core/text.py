"""Turn bytes into text, and make any text safe to store or show.

Hooks import this on every call, so it compiles no pattern until one is needed.
"""

from __future__ import annotations

import codecs
import json
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BOM = "\ufeff"
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SNIFFED_BYTES = 8000
_COLOUR_CODE = r"\x1b\[[0-9;]*m"
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


class Decoded:
    """Text with `\\n` line ends, and what it takes to write it back in the form it came in."""

    def __init__(self, text: str, encoding: str = "utf-8", newline: str = "\n") -> None:
        self.text = text
        self.encoding = encoding
        self.newline = newline

    def encode(self, text: str) -> bytes:
        return text.replace("\n", self.newline).encode(self.encoding, "backslashreplace")


def decode(data: bytes) -> Decoded | None:
    """Return the text with `\\n` line ends and no byte order mark, or None if the data is binary."""
    found = decode_verbatim(data)
    if found is None:
        return None
    text, encoding = found
    return Decoded(normalised(text), encoding, "\r\n" if "\r\n" in text else "\n")


def decode_leniently(data: bytes) -> str:
    """Return the text without its byte order mark. What cannot be decoded becomes U+FFFD."""
    return data.decode(_encoding_of(data), "replace")


def decode_verbatim(data: bytes) -> tuple[str, str] | None:
    """Return the text, with its own line ends and byte order mark, and its encoding. None means binary.

    Latin-1 is the last resort.
    """
    encoding = _encoding_of(data)
    if encoding.startswith("utf-8") and b"\0" in data[:_SNIFFED_BYTES]:
        return None
    try:
        text = ("" if encoding == "utf-8" else BOM) + data.decode(encoding)
    except UnicodeDecodeError:
        if not encoding.startswith("utf-8"):
            return None
        text, encoding = data.decode("latin-1"), "latin-1"
    return text, encoding


def as_utf8(data: bytes) -> bytes:
    """Recode UTF-16 or UTF-32 and drop a byte order mark. Other bytes stay, even if they are not UTF-8."""
    if _encoding_of(data).startswith("utf-8"):
        return data.removeprefix(codecs.BOM_UTF8)
    return decode_leniently(data).encode()


def _encoding_of(data: bytes) -> str:
    return next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")


def without_bom(text: str) -> str:
    return text.removeprefix(BOM)


def normalised(text: str) -> str:
    """Return the text as `decode` gives it: with `\\n` line ends and no byte order mark."""
    return without_bom(text).replace("\r\n", "\n")


def parse_json(text: str, **options: Any) -> Any:
    """Parse JSON that may start with a byte order mark. The options are those of `json.loads`."""
    return json.loads(without_bom(text), **options)


def split_lines(text: str) -> list[str]:
    """Split lines as git counts them: `str.splitlines` would also break at a form feed or U+2028."""
    lines = text.split("\n")
    return lines[:-1] if lines[-1] == "" else lines


def well_formed(text: str) -> str:
    """Spell out lone surrogates, which file names that are not UTF-8 bring and JSON cannot carry."""
    return text.encode("utf-8", "backslashreplace").decode()


def without_colour(text: str) -> str:
    return re.sub(_COLOUR_CODE, "", text)


def for_terminal(text: str) -> str:
    """Spell out the characters that could move the cursor or reorder what is shown."""
    return re.sub(_CONTROL, lambda match: ascii(match[0])[1:-1], well_formed(text.replace("\r\n", "\n")))


def for_log(text: str) -> str:
    """Escape text for a CI log. GitHub's runners obey commands in a step's output.

    The escapes are JSON's, so JSON output keeps its meaning.
    """
    if not os.environ.get("GITHUB_ACTIONS"):
        return for_terminal(text)
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1\\u003a:", for_terminal(text)).replace("##[", "##\\u005b")


def squash(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    """Keep the start and the end, and say how much is missing between them."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"


def one_line(text: str, limit: int = 200) -> str:
    line = squash(text)
    return line if len(line) <= limit else line[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def some_of(names: list[str], limit: int = 3) -> str:
    more = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {more:,} more" if more > 0 else "")

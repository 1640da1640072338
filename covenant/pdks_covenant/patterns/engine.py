"""Search as JavaScript does. regress sees whole characters in UTF-8; JavaScript sees UTF-16 units."""

from __future__ import annotations

import re

from regress import Regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    Found = tuple[int, int, str, str | None]
    """Which text, how many line breaks precede the match, the match, and its first group."""

# UTF-8 cannot hold the halves of a pair, so private-use characters stand in for them.
_STAND_IN = 0xE000 - 0xD800
_HALF_OR_PAIR = "[\ud800-\udfff\U00010000-\U0010ffff]"


def compile_pattern(source: str, flags: str) -> Regex:
    if "\\u" in source:
        source = re.sub(r"\\\\|\\u([dD][89a-fA-F][0-9a-fA-F]{2})", _escaped_stand_in, source)
    return Regex(in_units(source), flags)


def in_units(text: str) -> str:
    return text if text.isascii() else re.sub(_HALF_OR_PAIR, _stand_ins, text)


def search(regex: Regex, texts: Sequence[str], is_ascii: bool, every: bool) -> list[Found]:
    prepared = texts if is_ascii else list(map(in_units, texts))
    hits = list(map(regex.find, prepared))
    if not any(hits):
        return []
    matched = (index for index, hit in enumerate(hits) if hit)
    return [found for n in matched for found in _matches(regex, n, texts[n], prepared[n], every)]


def _matches(regex: Regex, index: int, text: str, prepared: str, every: bool) -> Iterator[Found]:
    data, breaks, counted_to = prepared.encode(), 0, 0
    for match in (regex.find_iter(prepared) or ()) if every else filter(None, [regex.find(prepared)]):
        span, group = match.range(), match.group(1)
        breaks, counted_to = breaks + data.count(b"\n", counted_to, span.start), span.start
        whole, first = data[span].decode(), None if group is None else data[group].decode()
        if prepared != text:
            whole, first = _from_units(whole), first and _from_units(first)
        yield index, breaks, whole, first


def _escaped_stand_in(escape: re.Match[str]) -> str:
    return f"\\u{int(escape[1], 16) + _STAND_IN:04X}" if escape[1] else escape[0]


def _stand_ins(character: re.Match[str]) -> str:
    data = character[0].encode("utf-16-be", "surrogatepass")
    return "".join(chr(int.from_bytes(data[at : at + 2]) + _STAND_IN) for at in range(0, len(data), 2))


def _from_units(text: str) -> str:
    halves = re.sub("[\ue000-\ue7ff]", lambda unit: chr(ord(unit[0]) - _STAND_IN), text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

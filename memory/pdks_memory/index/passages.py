"""Cut a text into pieces, at the best break that each length allows."""

from collections.abc import Iterator

PASSAGE_LENGTH = 1000
# A record says what it is about at its start.
OPENING_LENGTH = 2500
_BREAKS = (("\n\n",), (". ", ".\n", "\u3002"), ("\n",), (" ",))


def spans(text: str, length: int = PASSAGE_LENGTH) -> Iterator[tuple[int, int]]:
    """Yield spans that cover the text without overlap.

    An empty text has one, so that its title can be found.
    """
    start = 0
    while len(text) - start > length:
        stop = _last_break(text, start + length // 4, start + length)
        yield start, stop
        start = stop
    yield start, len(text)


def _last_break(text: str, earliest: int, latest: int) -> int:
    for marks in _BREAKS:
        ends = [at + len(mark) for mark in marks if (at := text.rfind(mark, earliest, latest)) >= 0]
        if ends:
            return max(ends)
    return latest

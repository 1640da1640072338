"""Mark text that the line does not decide. The mark is part of a string, so it survives concatenation."""

UNKNOWN = "\U000f00ff"
# The source moves to a private plane, where its spaces, slashes and quotes mean nothing to later steps.
_HIDE = {code: 0xF0000 + code for code in range(128)}
_SHOW: dict[int, int | None] = {hidden: code for code, hidden in _HIDE.items()}
_SHOW[ord(UNKNOWN)] = None
_HIDDEN = "".join(map(chr, _HIDE.values()))


def unknown(source: str) -> str:
    return UNKNOWN + source.translate(_HIDE)


def is_known(text: str) -> bool:
    return UNKNOWN not in text


def as_typed(text: str) -> str:
    return text if text.isascii() else text.translate(_SHOW)


def sources_in(text: str) -> list[str]:
    """Return, as typed, what each unknown piece of the text came from. It may be empty."""
    pieces = text.split(UNKNOWN)[1:]
    return [as_typed(piece[: len(piece) - len(piece.lstrip(_HIDDEN))]) for piece in pieces]


def filled(text: str, value: str) -> str:
    """Return the text with this value in place of each unknown piece."""
    first, *pieces = text.split(UNKNOWN)
    return value.join([first, *(piece.lstrip(_HIDDEN) for piece in pieces)])

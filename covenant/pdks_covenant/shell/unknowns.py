"""Mark text that the line does not decide. The mark is part of a string, so it survives concatenation."""

UNKNOWN = "\U000f00ff"
# The source moves to a private plane, where its spaces, slashes and quotes mean nothing to later steps.
_HIDE = {code: 0xF0000 + code for code in range(128)}
_SHOW: dict[int, int | None] = {hidden: code for code, hidden in _HIDE.items()}
_SHOW[ord(UNKNOWN)] = None


def unknown(source: str) -> str:
    return UNKNOWN + source.translate(_HIDE)


def is_known(text: str) -> bool:
    return UNKNOWN not in text


def as_typed(text: str) -> str:
    return text if text.isascii() else text.translate(_SHOW)

"""Read backslash escapes as `$'..'`, `echo -e` and `printf` do."""

import re

_LETTERS = dict(zip("abeEfnrtv\\'\"", "\a\b\x1b\x1b\f\n\r\t\v\\'\"", strict=True))
_OTHERS = r"|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U000[0-9a-fA-F]{5}|"


def unescaped(text: str, *, like_echo: bool = False) -> str:
    if "\\" not in text:
        return text
    if not like_echo and all(piece[:1] in ("n", "t") for piece in text.split("\\")[1:]):
        return text.replace("\\n", "\n").replace("\\t", "\t")
    octal, letter = ("0[0-7]{0,3}", "[^'\"]") if like_echo else ("[0-7]{1,3}", ".")
    return re.sub(rf"\\({octal}{_OTHERS}{letter})", _character, text)


def _character(match: "re.Match[str]") -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8) % 256)
    return chr(int(code[1:], 16)) if len(code) > 1 else _LETTERS.get(code, match[0])

"""Prepare text for SQLite's tokenizer, which knows neither identifiers nor scripts without spaces."""

import re
import unicodedata

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
HANGUL = "\uac00-\ud7a3"
_KANA, _THAI_AND_LAO = "\u3041-\u3096\u30a1-\u30fa\u30fc", "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd"
UNSPACED = HAN + HANGUL + _KANA + _THAI_AND_LAO

# Slow to compile, and so left as text until something is not ASCII.
_UNSPACED_RUN = f"[{UNSPACED}]+"
_MAYBE_COMPOUND = re.compile(r"\b\w[^\WA-Z_]*+[A-Z_]\w*")
_JOINT = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Soft hyphens, joiners and emoji selectors would else split a word or stick to it.
_INVISIBLE = "[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]"


def folded(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", re.sub(_INVISIBLE, "", text))


def parts_of(identifier: str) -> list[str]:
    return [part for part in _JOINT.split(identifier) if part]


def searchable(text: str) -> str:
    """Return the text with its identifiers split.

    `maxRetries` and `max_retries` both give `max retries`, and `maxretries` at the end.
    """
    wholes = []

    def split(match: re.Match[str]) -> str:
        parts = parts_of(match[0])
        if len(parts) > 1:
            wholes.append("".join(parts))
        return " ".join(parts)

    if not text.isascii():
        text = re.sub(_UNSPACED_RUN, lambda run: f" {' '.join(run[0])} ", folded(text))
    return " ".join([_MAYBE_COMPOUND.sub(split, text), *wholes])

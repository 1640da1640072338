"""Translate the regular expressions of grep, sed and find, where Python's engine can safely stand in."""

from __future__ import annotations

import re

LONGEST_SUBJECT = 300


def compiled(pattern: str, *, extended: bool, ignore_case: bool = False) -> re.Pattern[str] | None:
    if len(pattern) > LONGEST_SUBJECT:
        return None
    if not extended:
        pattern = re.sub(r"\\?[(){}|+?]", lambda match: match[0][1:] or "\\" + match[0], pattern)
    # The engine backtracks, so patterns that could make it slow are not tried.
    is_slow = re.search(r"\)[*+{?]", pattern) or sum(map(pattern.count, "*+{?")) > 2 or pattern.count("(") > 4
    if is_slow or re.search(r"\[[:\[]|\\[<>]|--|&&|~~|\|\|", pattern):
        return None
    try:
        return re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    except (re.error, OverflowError):
        return None

"""Decide whether a commit's trailer names the behaviour that a test checked."""

import re
from collections.abc import Set

from pdks_verify.intent import Intent
from pdks_verify.syntax.outline import names_in

_FILLER = names_in(
    "a an and any are as assert at be by const def expect false for from func function has if import in "
    "is it longer no none not now of on or return self should test tests that the this to true when with"
)


def naming_trailer(intent: Intent, code: str, project_names: Set[str]) -> str | None:
    """Return the trailer that speaks of `code`, which is a test's text and the names of what it ran."""
    for trailer in (*intent.declared, *intent.breaking):
        quoted = re.findall(r"`([^`(]+)[^`]*`", trailer)
        named = {
            re.split(r"[.:]", name)[-1] for text in quoted for name in re.findall(r"\w[\w.:]*\w|\w", text)
        }
        named = named or names_in(trailer) & project_names - _FILLER
        if named:
            is_about_it = not named.isdisjoint(re.findall(r"\w+", code))
        else:
            is_about_it = trailer in intent.declared or not _words(trailer).isdisjoint(_words(code))
        if is_about_it:
            return trailer
    return None


def _words(text: str) -> set[str]:
    words = {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", text)} - _FILLER
    return {word.removesuffix("s") for word in words if len(word) > 1}

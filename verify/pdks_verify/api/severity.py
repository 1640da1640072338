"""Decide whether a break was promised not to happen, was announced, or neither."""

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Generic

from pdks_verify.api.breaks import BreakFacts, Exposure, Found
from pdks_verify.intent import Intent

_VERB = r"\b(?:(?:re)?mov|drop|delet|renam|deprecat|replac|retir|requir|inlin|narrow)\w*"
_TELLS_OF_A_BREAK = re.compile(rf"{_VERB}|(keyword|positional)[- ]only|private|no longer|breaking", re.I)
_KINDS = "module|function|method|export|type|option|parameter|command"


class BreakSeverity(IntEnum):
    """In the order of the report."""

    PROMISED = 0
    UNEXPLAINED = 1
    ANNOUNCED = 2
    INTERNAL = 3
    DEPRECATED = 4


@dataclass(frozen=True)
class Weighed(Generic[Found]):
    """A break with its severity, and the reason for that."""

    facts: BreakFacts[Found]
    severity: BreakSeverity
    why: str = ""
    """The oracle, or else what stands against blocking."""

    @property
    def found(self) -> Found:
        return self.facts.found


def weigh(facts: BreakFacts[Found], intent: Intent) -> Weighed[Found] | None:
    """Return the break with its severity, or None if it is not worth a finding."""
    if facts.exposure is Exposure.HIDDEN and not facts.use_left:
        return None
    if facts.was_deprecated:
        return Weighed(facts, BreakSeverity.DEPRECATED, "base had marked it deprecated")
    if intent.declares(facts.symbol):
        return Weighed(facts, BreakSeverity.ANNOUNCED, "a Behaviour-Change trailer declares it")
    is_told = facts.announced_by and re.search(facts.announced_by, intent.text)
    if is_told or announces(intent.text, facts.symbol.rpartition(".")[2]):
        return Weighed(facts, BreakSeverity.ANNOUNCED, "the change's message names it")
    if facts.use_left:
        return Weighed(facts, BreakSeverity.PROMISED, facts.use_left.oracle)
    if facts.exposure is Exposure.OFFERED and intent.same_behaviour:
        return Weighed(facts, BreakSeverity.PROMISED, intent.same_behaviour)
    if facts.exposure is Exposure.REACHABLE:
        return Weighed(facts, BreakSeverity.INTERNAL, "it is neither exported nor documented")
    return Weighed(facts, BreakSeverity.UNEXPLAINED)


def announces(message: str, name: str) -> bool:
    """Return whether the text announces the break.

    A name that is also a plain word counts only where it is written as code, or is the verb's object.
    """
    word = re.escape(name)
    as_code = rf"`[\w.]*\b{word}\b|\w\.{word}\b|\b{word}(\(|=|\.(py|[jt]s)\b)"
    as_object = rf"(?i:{_VERB}( (the|unused|old|deprecated))*) {word}( ({_KINDS}|to)\b|\W*$)"
    pattern = rf"\b{word}\b" if re.search(r"_|.[A-Z]", name) else f"{as_code}|{as_object}"
    return any(_TELLS_OF_A_BREAK.search(line) and re.search(pattern, line) for line in message.split("\n"))

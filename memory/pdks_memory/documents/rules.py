"""Apply the config's ticket, obligation and supersession rules to one document."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from regress import Regex

from pdks_memory.documents.front_matter import words_at
from pdks_memory.records import Fact, RecordSection
from pdks_memory.settings import ObligationRule, SupersessionRule, TicketRule

_compiled = cache(Regex)


def ticket_of(rules: list[TicketRule], document_id: str, title: str, metadata: dict[str, Any]) -> str | None:
    for rule in rules:
        if rule.type is not None and rule.type != words_at(metadata, "type"):
            continue
        value = words_at(metadata, rule.key) if rule.key else title if rule.source == "title" else document_id
        if value and rule.pattern:
            value = next(iter(_matches(rule.pattern, value)), None)
        if value and value.strip():
            return value.strip()
    return None


def obligations_in(section: RecordSection, rules: list[ObligationRule], ticket: str | None) -> Iterator[Fact]:
    titles = [rule.section for rule in rules if rule.section]
    if ticket and section.anchor and any(_compiled(title).find(section.title) for title in titles):
        yield Fact("obligation", ticket, section.anchor, section.body)
    line_rules = [(rule.line, rule.key) for rule in rules if rule.line and rule.key]
    for line in section.body.split("\n") if line_rules else ():
        keys = (key for patterns in line_rules for key in _keys_on(line, *patterns))
        yield from (Fact("obligation", key, section.anchor, line.strip()) for key in dict.fromkeys(keys))


def supersessions_in(section: RecordSection, rules: list[SupersessionRule]) -> Iterator[Fact]:
    for rule in rules:
        for line in section.body.split("\n"):
            yield from (
                Fact(rule.direction, key, detail="rule") for key in _keys_on(line, rule.line, rule.key)
            )


def _keys_on(line: str, line_pattern: str, key_pattern: str) -> list[str]:
    return _matches(key_pattern, line) if _compiled(line_pattern).find(line) else []


def _matches(pattern: str, text: str) -> list[str]:
    # regress counts in UTF-8 bytes.
    data = text.encode()
    found = (data[match.range()].decode() for match in _compiled(pattern).find_iter(text) or ())
    return [match for match in found if match]

"""Show a judgment as lines for a reader, as JSON, and as rows of the log."""

from __future__ import annotations

import os

from pdks_covenant.rules.values import as_json
from pdks_covenant.rulings import ADVISED, BUILT_IN, PASSED, SKIPPED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from pdks_covenant.rulings import Judgment, Ruling, Violation

_MOST_ITEMS = 8
_LONGEST_VALUE = 200
_LONGEST_LINE = 2000


def redact(judgment: Judgment, line: str = "") -> None:
    """Mask keys, and the passwords of the shell line that was judged.

    A rule against keys would else copy each key that it finds into the log and into CI's output.
    """
    if not judgment.spoken:
        return
    from pdks_core.masking import could_be_secret
    from pdks_core.passwords import passwords_in
    from pdks_core.redaction import Redactor, map_strings

    masked = Redactor(os.environ, values=filter(could_be_secret, passwords_in(line)))
    for ruling in judgment.spoken:
        ruling.headline = masked(ruling.headline)
        for each in ruling.breaks:
            each.message, each.key, each.value = map_strings(masked, [each.message, each.key, each.value])


def lines(judgment: Judgment) -> Iterator[str]:
    for ruling in judgment.spoken:
        yield from lines_of(ruling)
    if judgment.override_hint:
        yield judgment.override_hint
    if judgment.spoken or judgment.must_be_heard:
        yield from judgment.notes
    if advised := judgment.count(ADVISED):
        outcome = "blocked by another verdict" if judgment.blocks else "not blocked"
        yield f"covenant advisory: {advised} verdict(s) recorded as advised, {outcome}"


def place(each: Violation) -> str:
    side = " (before the change)" if each.is_before else ""
    line = f":{each.line}{side}" if each.line else ""
    return f"{each.path or '-'}{line}"


def lines_of(ruling: Ruling) -> Iterator[str]:
    yield _one_line(ruling.headline) + (f" — why: {ruling.why}" if ruling.why else "")
    if len(ruling.breaks) == 1:
        if ruling.breaks[0].path and place(ruling.breaks[0]) != ruling.subject:
            yield _one_line(f"  at {place(ruling.breaks[0])}")
        return
    for each in ruling.breaks[:_MOST_ITEMS]:
        yield _one_line(f"  at {place(each)}: {each.message}" if each.path else f"  {each.message}")
    if len(ruling.breaks) > _MOST_ITEMS:
        yield f"  and {len(ruling.breaks) - _MOST_ITEMS:,} more"


def _one_line(text: str) -> str:
    """Return the text on one line, so that a file's own text cannot pass for a line of ours."""
    text = text if len(text) <= _LONGEST_LINE else f"{text[: _LONGEST_LINE - 20]}…{text[-19:]}"
    return text.replace("\r\n", "\n").replace("\n", "\\n")


def as_result(judgment: Judgment) -> dict[str, Any]:
    spoken = judgment.spoken
    return {
        "schema": 1,
        "verdict": "blocked" if judgment.blocks else "upheld",
        "breaks": [_break_data(ruling, each) for ruling in spoken for each in ruling.breaks],
        "unjudged": [
            {
                "rule": ruling.label,
                "outcome": ruling.outcome,
                "subject": ruling.subject,
                "reason": ruling.headline,
            }
            for ruling in spoken
            if ruling.is_unjudged
        ],
        "skipped": [
            {"rule": ruling.label, "subject": ruling.subject, "reason": ruling.skip}
            for ruling in judgment.rulings
            if ruling.outcome == SKIPPED
        ],
        "passed": judgment.count(PASSED),
        "notes": judgment.notes,
    }


def _break_data(ruling: Ruling, each: Violation) -> dict[str, Any]:
    return {
        "rule": ruling.label,
        "outcome": ruling.outcome,
        "why": ruling.why,
        "subject": ruling.subject,
        "path": each.path,
        "line": each.line,
        "before": each.is_before,
        "message": each.message,
        "relation": each.relation,
        "key": each.key,
        "value": each.value,
        "side": each.side,
    }


def rows(judgment: Judgment) -> Iterator[tuple[str, ...]]:
    for ruling in judgment.rulings:
        row = (ruling.outcome, ruling.label, ruling.subject)
        detail = _witnesses(ruling) if ruling.breaks and ruling.label not in BUILT_IN else ruling.skip
        yield (*row, detail) if detail else row


def _witnesses(ruling: Ruling) -> str:
    by_relation: dict[str, list[Violation]] = {}
    for each in ruling.breaks:
        by_relation.setdefault(each.relation, []).append(each)
    return as_json(
        [
            {"id": relation, "witnesses": list(map(_witness, breaks[:_MOST_ITEMS])), "total": len(breaks)}
            for relation, breaks in by_relation.items()
        ]
    )


def _witness(each: Violation) -> dict[str, Any]:
    from pdks_core.passwords import data_without_passwords, without_passwords

    value = data_without_passwords(each.value)
    found = {
        "key": without_passwords(each.key[:_LONGEST_LINE]),
        "value": value,
        **({"side": each.side} if each.side else {}),
    }
    units = as_json(value).encode("utf-16-le", "surrogatepass")
    if len(units) > 2 * _LONGEST_VALUE:
        found |= {
            "value": units[: 2 * _LONGEST_VALUE].decode("utf-16-le", "ignore"),
            "truncated": len(units) // 2,
        }
    return found

"""Read what an outside program, or a claims file, says."""

import json
from typing import TypeVar

from pydantic import ValidationError

from pdks_core.text import parse_json
from pdks_verify.agents.sarif import findings_in_sarif
from pdks_verify.claims import Statement, what_is_wrong

Answer = TypeVar("Answer", bound=Statement)


def read_reply(text: str, answer: type[Answer], root: str) -> Answer:
    """Parse JSON or SARIF into the wanted answer. Raises ValueError, whose message says what is wrong."""
    if not text.strip():
        raise ValueError("it is empty")
    try:
        data = parse_json(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"it is not JSON ({error.msg} at line {error.lineno}, column {error.colno})"
        ) from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if isinstance(data, list):
        data = {"findings": data}
    elif isinstance(data, dict) and "runs" in data:
        data = {"findings": findings_in_sarif(data, root)}
    try:
        return answer.model_validate(data)
    except ValidationError as error:
        raise ValueError(what_is_wrong(error)) from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} appears twice in one object")
        found[key] = value
    return found

"""Say where a config departs from its shape: the file, the line, the key and the fix."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError

from pdks_core.errors import PdksError
from pdks_core.sections import ConfigSection, Problem, nearest
from pdks_core.yaml12 import Document, Location, parse_yaml
from pdks_covenant.declarations.settings import LISTS
from polydeukes.config.discovery import InvalidConfigError
from polydeukes.config.required_version import check_version

Shape = TypeVar("Shape", bound=ConfigSection)

_MOST_PROBLEMS = 20
_MAPPING = "It should be a mapping of keys to values."
_WRONG_VALUE = ("literal_error", "float_type", "int_type")
_EXPECTED = {
    **dict.fromkeys(("model_type", "dict_type", "model_attributes_type"), _MAPPING),
    "list_type": "It should be a list.",
    "missing": "This key is required.",
    "string_type": "It should be text; put it in quotes.",
    "string_too_short": "It must not be empty.",
    "bool_type": "It should be true or false.",
    "multiple_of": "It should be a whole number.",
    "union_tag_not_found": "It needs an `op`.",
}


@dataclass(frozen=True)
class ConfigSource:
    """A config's parsed text, which can tell the line of a problem."""

    name: str
    document: Document

    def describe(self, problem: Problem) -> str:
        location, message = problem
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
        entry = _at(self.document.data, location[:2]) if location[:1] and location[0] in LISTS else None
        named = f" ('{entry['id']}')" if isinstance(entry, dict) and "id" in entry else ""
        joint = " " if message[0].islower() else ": "
        return (
            f"{self.name}:{self.document.line_of(location)}: {key or 'the top level'}{named}{joint}{message}"
        )

    def shape_problems(self, error: ValidationError) -> Iterator[Problem]:
        for problem in error.errors():
            location, context = _as_written(problem["loc"], self.document.data), problem.get("ctx", {})
            if problem["type"] == "at_key":
                yield (*location, context["key"]), context["problem"]
            elif problem["type"] == "union_tag_invalid":
                known = re.findall(r"'(\w+)'", context["expected_tags"])
                yield (
                    (*location, "op"),
                    f"There is no op `{context['tag']}`. {nearest(context['tag'], known, 'ops')}",
                )
            elif problem["type"] == "string_pattern_mismatch" and not problem["input"].strip():
                yield location, _EXPECTED["string_too_short"]
            else:
                said = problem["msg"].removeprefix("Value error, ").replace(" after validation", "")
                said += f", not {problem['input']!r:.60}" if problem["type"] in _WRONG_VALUE else ""
                yield location, _EXPECTED.get(problem["type"]) or (said if said[-1] in ".?" else f"{said}.")


def invalid(name: str, lines: Iterable[str]) -> InvalidConfigError:
    found = list(lines)
    listed = "".join(f"\n  - {line}" for line in found[:_MOST_PROBLEMS])
    return InvalidConfigError(
        f"invalid config in {name}: " + (found[0] if len(found) == 1 else f"{len(found)} problems{listed}")
    )


def validated(shape: type[Shape], text: str, name: str) -> tuple[Shape, ConfigSource]:
    try:
        source = ConfigSource(name, parse_yaml(text, name))
    except PdksError as error:
        raise invalid(name, [str(error)]) from None
    if source.document.data is None:
        keys = ", ".join(f"{key}: ..." for key, field in shape.model_fields.items() if field.is_required())
        raise invalid(name, [f"It is empty. Write `{keys or '{}'}` in it."])
    check_version(source.document.data, name)
    return shaped(shape, source), source


def shaped(shape: type[Shape], source: ConfigSource) -> Shape:
    try:
        return shape.model_validate(source.document.data)
    except ValidationError as error:
        raise invalid(source.name, map(source.describe, source.shape_problems(error))) from None


def _at(data: Any, location: Location) -> Any:
    for part in location:
        is_index = isinstance(data, list) and isinstance(part, int)
        data = data[part] if is_index else data.get(part) if isinstance(data, dict) else None
    return data


def _as_written(location: Location, data: Any) -> Location:
    """Drop the parts that pydantic adds: a union's tag, and the key that a short spelling implies."""
    found: Location = ()
    after_tag = False
    for part in location:
        here = _at(data, found)
        after_tag = not after_tag and isinstance(here, dict) and here.get("op") == part
        if not after_tag and isinstance(here, dict | list):
            found += (part,)
    return found

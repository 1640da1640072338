"""The shape of the config, and how to say where a file departs from it."""

from difflib import get_close_matches
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from pdks_core.errors import PdksError
from pdks_verify.settings import Section, Settings
from polydeukes.config.yaml12 import Document, Location

_MOST_PROBLEMS = 10
_EXPECTED = {
    "model_type": "It should be a mapping of keys to values.",
    "missing": "This key is required.",
    "string_type": "It should be text; put it in quotes.",
}


class Config(Section):
    json_schema: str | None = Field(default=None, alias="$schema")
    version: Literal[1] = 1
    verify: Settings = Field(default_factory=Settings)


def validate(document: Document, name: str) -> Config:
    if document.data is None:
        raise PdksError(f"{name} is empty.", "Write `{}` in it, or delete it.")
    try:
        return Config.model_validate(document.data)
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise PdksError(
            "\n".join(_describe(each, document, name) for each in problems[:_MOST_PROBLEMS])
        ) from None


def _describe(problem: ErrorDetails, document: Document, name: str) -> str:
    location = problem["loc"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if problem["type"] == "extra_forbidden":
        known = _keys_at(location[:-1])
        near = get_close_matches(str(location[-1]), known, n=1)
        message = "Unknown key. " + (
            f"Did you mean `{near[0]}`?" if near else f"The keys here are: {', '.join(known)}."
        )
    else:
        message = (
            _EXPECTED.get(problem["type"]) or problem["msg"].removeprefix("Value error, ").rstrip(".") + "."
        )
    return f"{name}:{document.line_of(location)}: {key or 'the top level'}: {message}"


def _keys_at(location: Location) -> list[str]:
    section: type[BaseModel] = Config
    for part in location:
        if part in section.model_fields:
            section = _section_in(section.model_fields[str(part)].annotation) or section
    return [field.alias or key for key, field in section.model_fields.items()]


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)

"""The base of every config section."""

from difflib import get_close_matches
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

Problem = tuple[tuple[str | int, ...], str]
"""Where in the config something is wrong, as a path of keys and indexes, and what."""


class ConfigSection(BaseModel):
    """A strict, frozen section of the config, which refuses unknown keys and keys with no value."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)
    nullable: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _knows_every_key(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key, value in data.items():
            if key not in known and cls.model_config["extra"] == "forbid":
                raise key_error(key, f"Unknown key. {nearest(key, known, 'keys')}")
            if value is None and key not in cls.nullable:
                raise key_error(key, "It has no value. Give it one, or remove the key.")
        return data


def key_error(key: str, problem: str) -> PydanticCustomError:
    """Return an error that is reported at the key's line, and not at the first line of its mapping."""
    return PydanticCustomError("at_key", "{problem}", {"key": key, "problem": problem})


def nearest(word: str, known: list[str], plural: str) -> str:
    near = get_close_matches(word, known, n=1) or [name for name in known if name.lower() == word.lower()]
    return f"Did you mean `{near[0]}`?" if near else f"The {plural} here are: {', '.join(known)}."

"""The kinds of value that covenants are written with."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema
from regress import RegressError

from pdks_core.sections import ConfigSection
from pdks_covenant.patterns.engine import compile_pattern
from pdks_covenant.patterns.shape import shape_of

_LONGEST_PATTERN = 10_000
_PYTHON_HABITS = {
    "(?i)": "Use (?i:...), or in a step, `i: true`.",
    "(?P<": "A named group is (?<name>...).",
    "(?m)": "There is no multiline flag: use the `lines` step.",
    "(?s)": "There is no dot-all flag: write [^] for any character.",
}


def _compiles(pattern: str) -> str:
    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError(f"A pattern may have up to {_LONGEST_PATTERN:,} characters. Split it.")
    try:
        compile_pattern(pattern, "")
    except RegressError as error:
        fix = next((fix for habit, fix in _PYTHON_HABITS.items() if habit in pattern), "")
        raise ValueError(f"/{pattern}/ is not a JavaScript regex: {error}. {fix}".strip()) from None
    return pattern


def _captures(pattern: str) -> str:
    if not shape_of(pattern)[1]:
        raise ValueError(f"/{pattern}/ has no group. Put parentheses around the part that is the key.")
    return pattern


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("It must not be blank.")
    return text


def _is_true(value: Any) -> Any:
    if value is not True:
        raise ValueError("It can only be `true`. Otherwise remove the key.")
    return value


def or_text(key: str, model: type[ConfigSection]) -> BeforeValidator:
    """Return a validator that lets plain text stand for a mapping with only this key."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value, json_schema_input_type=str | model
    )


Text = Annotated[str, Field(min_length=1)]
Words = Annotated[Text, AfterValidator(_not_blank)]
AnyPattern = Annotated[str, AfterValidator(_compiles)]
Pattern = Annotated[Text, AfterValidator(_compiles)]
KeyPattern = Annotated[Pattern, AfterValidator(_captures)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Marker = Annotated[bool, BeforeValidator(_is_true), WithJsonSchema({"const": True})]
Pair = Annotated[list[Text], Field(min_length=2, max_length=2)]
OR_JUST_ONE = BeforeValidator(
    lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=Text | list[Text]
)
Globs = Annotated[list[Text], Field(min_length=1), OR_JUST_ONE]

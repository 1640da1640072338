"""The arguments of each step and each relation."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pdks_core.sections import ConfigSection
from pdks_covenant.fields import KeyPattern, Number, Pair, Pattern, Text


class Predicate(ConfigSection):
    """One test of an item's field, in a `filter` step."""

    nullable = ("eq", "ne")

    field: Text
    eq: Any = None
    ne: Any = None
    not_in: list[Any] | None = Field(None, alias="notIn")
    size: Number | None = None
    lte: Number | None = None
    gte: Number | None = None

    @model_validator(mode="after")
    def _has_one_operator(self) -> Self:
        if len(self.model_fields_set) != 2:
            raise ValueError("Give exactly one of eq, ne, notIn, size, lte and gte.")
        return self


class SourceStep(ConfigSection):
    """The step that starts a pipeline from a source."""

    op: Literal["source"]
    of: Text


class Combination(ConfigSection):
    """A step that starts a pipeline by combining two others."""

    op: Literal["union", "intersect"]
    of: Pair


class OnlyIn(ConfigSection):
    """The step that keeps the items of one pipeline that another lacks."""

    op: Literal["onlyIn"]
    of: Text
    not_in: Text = Field(alias="notIn")
    count: bool = False


class PlainStep(ConfigSection):
    """A step that takes no arguments."""

    op: Literal[
        "json", "items", "flattenKeys", "sort", "lines", "first", "ageMs",
        "yaml", "toml", "count", "keys", "sha256", "version", "commands",
    ]  # fmt: skip


class Select(ConfigSection):
    """The step that takes the value at a path."""

    op: Literal["select"]
    path: Text


class KeyBy(ConfigSection):
    """The step that keys each item by a field."""

    op: Literal["keyBy"]
    field: Text


class KeyByPattern(ConfigSection):
    """The step that keys each item by what a regex captures."""

    op: Literal["keyByPattern"]
    re: KeyPattern
    i: bool = False


class AllMatches(ConfigSection):
    """The step that makes an item of each match of a regex."""

    op: Literal["allMatches"]
    re: Pattern
    i: bool = False
    whole: bool = False


class Matches(ConfigSection):
    """The step that keeps the items that match a regex, or those that do not."""

    op: Literal["matches"]
    re: Pattern
    i: bool = False
    negated: bool = Field(False, alias="not")


class UserTexts(ConfigSection):
    """The step that takes the user's messages that match a regex."""

    op: Literal["userTexts"]
    re: Pattern
    i: bool = False


class TakeField(ConfigSection):
    """The step that takes one field of each item."""

    op: Literal["field"]
    name: Text


class Filter(ConfigSection):
    """The step that keeps the items that pass its tests."""

    op: Literal["filter", "afterLast"]
    when: list[Predicate]


class ToolUses(ConfigSection):
    """The step that takes a session's tool calls."""

    op: Literal["toolUses"]
    names: list[Text] | None = None
    subagent_type: Text | None = Field(None, alias="subagentType")


class AgentType(ConfigSection):
    """The step that selects subagents by their type."""

    op: Literal["agentType"]
    wanted: Text = Field(alias="is")


class Drop(ConfigSection):
    """The step that leaves out the first `n` items."""

    op: Literal["drop"]
    n: Annotated[Number, Field(ge=0, multiple_of=1)]


Parts = Annotated[list[Literal["comments", "strings"]], Field(min_length=1)]


class Without(ConfigSection):
    """The step that blanks the comments or the strings of source code."""

    op: Literal["without"]
    parts: Parts


Step = Annotated[
    SourceStep
    | Combination
    | OnlyIn
    | PlainStep
    | Select
    | KeyBy
    | KeyByPattern
    | AllMatches
    | Matches
    | UserTexts
    | TakeField
    | Filter
    | ToolUses
    | AgentType
    | Drop
    | Without,
    Field(discriminator="op"),
]


class OfOne(ConfigSection):
    """A relation on a single pipeline."""

    op: Literal["empty", "nonEmpty", "unchanged"]
    of: Text


class Subset(ConfigSection):
    """The relation that holds if one pipeline's items are all in another."""

    op: Literal["subset"]
    of: Text
    within: Text = Field(alias="in")


class Equal(ConfigSection):
    """The relation that holds if two pipelines have the same items."""

    op: Literal["equal"]
    of: Pair


class Implies(ConfigSection):
    """The relation that holds if each item of one pipeline has its counterpart in another."""

    op: Literal["implies"]
    of: Text
    requires: Text


class Ordered(ConfigSection):
    """The relation that holds if a pipeline's items are in order."""

    op: Literal["ordered"]
    of: Text
    strict: bool = False


Relation = Annotated[OfOne | Subset | Equal | Implies | Ordered, Field(discriminator="op")]

"""The arguments of each step and each relation."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pdks_core.sections import ConfigSection
from pdks_covenant.fields import KeyPattern, Number, Pair, Pattern, Text


class Predicate(ConfigSection):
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
    op: Literal["source"]
    of: Text


class Combination(ConfigSection):
    op: Literal["union", "intersect"]
    of: Pair


class OnlyIn(ConfigSection):
    op: Literal["onlyIn"]
    of: Text
    not_in: Text = Field(alias="notIn")
    count: bool = False


class PlainStep(ConfigSection):
    op: Literal[
        "json", "items", "flattenKeys", "sort", "lines", "first", "ageMs",
        "yaml", "toml", "count", "keys", "sha256", "version", "commands",
    ]  # fmt: skip


class Select(ConfigSection):
    op: Literal["select"]
    path: Text


class KeyBy(ConfigSection):
    op: Literal["keyBy"]
    field: Text


class KeyByPattern(ConfigSection):
    op: Literal["keyByPattern"]
    re: KeyPattern
    i: bool = False


class AllMatches(ConfigSection):
    op: Literal["allMatches"]
    re: Pattern
    i: bool = False
    whole: bool = False


class Matches(ConfigSection):
    op: Literal["matches"]
    re: Pattern
    i: bool = False
    negated: bool = Field(False, alias="not")


class UserTexts(ConfigSection):
    op: Literal["userTexts"]
    re: Pattern
    i: bool = False


class TakeField(ConfigSection):
    op: Literal["field"]
    name: Text


class Filter(ConfigSection):
    op: Literal["filter", "afterLast"]
    when: list[Predicate]


class ToolUses(ConfigSection):
    op: Literal["toolUses"]
    names: list[Text] | None = None
    subagent_type: Text | None = Field(None, alias="subagentType")


class AgentType(ConfigSection):
    op: Literal["agentType"]
    wanted: Text = Field(alias="is")


class Drop(ConfigSection):
    op: Literal["drop"]
    n: Annotated[Number, Field(ge=0, multiple_of=1)]


Parts = Annotated[list[Literal["comments", "strings"]], Field(min_length=1)]


class Without(ConfigSection):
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
    op: Literal["empty", "nonEmpty", "unchanged"]
    of: Text


class Subset(ConfigSection):
    op: Literal["subset"]
    of: Text
    within: Text = Field(alias="in")


class Equal(ConfigSection):
    op: Literal["equal"]
    of: Pair


class Implies(ConfigSection):
    op: Literal["implies"]
    of: Text
    requires: Text


class Ordered(ConfigSection):
    op: Literal["ordered"]
    of: Text
    strict: bool = False


Relation = Annotated[OfOne | Subset | Equal | Implies | Ordered, Field(discriminator="op")]

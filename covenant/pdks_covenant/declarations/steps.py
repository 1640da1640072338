"""The arguments of each step and each relation."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pdks_core.sections import Section
from pdks_covenant.declarations.fields import KeyPattern, Number, Pair, Pattern, Text


class Predicate(Section):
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


class Source(Section):
    op: Literal["source"]
    of: Text


class Combination(Section):
    op: Literal["union", "intersect"]
    of: Pair


class OnlyIn(Section):
    op: Literal["onlyIn"]
    of: Text
    not_in: Text = Field(alias="notIn")
    count: bool = False


class PlainStep(Section):
    op: Literal[
        "json", "items", "flattenKeys", "sort", "lines", "first", "ageMs",
        "yaml", "toml", "count", "keys", "sha256", "version", "commands",
    ]  # fmt: skip


class Select(Section):
    op: Literal["select"]
    path: Text


class KeyBy(Section):
    op: Literal["keyBy"]
    field: Text


class KeyByPattern(Section):
    op: Literal["keyByPattern"]
    re: KeyPattern
    i: bool = False


class AllMatches(Section):
    op: Literal["allMatches"]
    re: Pattern
    i: bool = False
    whole: bool = False


class Matches(Section):
    op: Literal["matches"]
    re: Pattern
    i: bool = False
    negated: bool = Field(False, alias="not")


class UserTexts(Section):
    op: Literal["userTexts"]
    re: Pattern
    i: bool = False


class TakeField(Section):
    op: Literal["field"]
    name: Text


class Filter(Section):
    op: Literal["filter", "afterLast"]
    when: list[Predicate]


class ToolUses(Section):
    op: Literal["toolUses"]
    names: list[Text] | None = None
    subagent_type: Text | None = Field(None, alias="subagentType")


class AgentType(Section):
    op: Literal["agentType"]
    wanted: Text = Field(alias="is")


class Drop(Section):
    op: Literal["drop"]
    n: Annotated[Number, Field(ge=0, multiple_of=1)]


Parts = Annotated[list[Literal["comments", "strings"]], Field(min_length=1)]


class Without(Section):
    op: Literal["without"]
    parts: Parts


Step = Annotated[
    Source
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


class OfOne(Section):
    op: Literal["empty", "nonEmpty", "unchanged"]
    of: Text


class Subset(Section):
    op: Literal["subset"]
    of: Text
    within: Text = Field(alias="in")


class Equal(Section):
    op: Literal["equal"]
    of: Pair


class Implies(Section):
    op: Literal["implies"]
    of: Text
    requires: Text


class Ordered(Section):
    op: Literal["ordered"]
    of: Text
    strict: bool = False


Relation = Annotated[OfOne | Subset | Equal | Implies | Ordered, Field(discriminator="op")]

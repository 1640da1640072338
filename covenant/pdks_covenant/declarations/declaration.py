"""The shape of `declare`."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from pdks_core.sections import ConfigSection, key_error, nearest
from pdks_covenant.declarations.mechanisms import MECHANISMS
from pdks_covenant.declarations.steps import Relation, Step
from pdks_covenant.fields import AnyPattern, KeyPattern, Marker, Text

Pipelines = dict[Text, Annotated[list[Step], Field(min_length=1)]]


class RuleScope(ConfigSection):
    """The files or commands that a rule applies to."""

    source: Text
    include: list[AnyPattern] = []
    exclude: list[AnyPattern] = []
    exclude_ignore_case: bool = Field(False, alias="excludeIgnoreCase")


class Binding(ConfigSection):
    """Where a named source of a declaration comes from."""

    file: Text | None = None
    capture: KeyPattern | None = Field(
        None, alias="from", description="Its group, found in the path, fills $1."
    )
    sidecar: Marker | None = None
    transcript: Marker | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if len(self.model_fields_set - {"capture"}) != 1:
            raise ValueError("Give exactly one of file, sidecar and transcript.")
        if self.file and (self.file.startswith("/") or ".." in self.file.split("/")):
            raise key_error("file", "It must be a path from the root, with no leading / and no `..`.")
        if self.capture and "$1" not in (self.file or ""):
            raise key_error("from", "It needs a `file` with $1 in it.")
        return self


class MessageBySide(ConfigSection):
    """A message for each side of a relation."""

    left: Text
    right: Text


class Relate(ConfigSection):
    """One relation that must hold, and what to say if it does not."""

    id: Text
    relation: Relation
    message: Text | None = None
    message_by_side: MessageBySide | None = Field(None, alias="messageBySide")

    @model_validator(mode="after")
    def _has_one_message(self) -> Self:
        if (self.message is None) == (self.message_by_side is None):
            raise ValueError("Give exactly one of message and messageBySide.")
        if self.message_by_side and self.relation.op != "equal":
            raise key_error("messageBySide", "Only `equal` has sides. Use `message`.")
        return self


class Witness(ConfigSection):
    """The evidence that lifts a block by this rule."""

    extract: Pipelines = {}
    relate: Annotated[list[Relate], Field(min_length=1)]


class Declaration(ConfigSection):
    """A rule in full: what it reads, what it extracts, and which relations must hold."""

    mechanism: str = Field(json_schema_extra={"enum": list(MECHANISMS)})
    scope: RuleScope | None = None
    sources: dict[Text, Binding] = {}
    supply: dict[Text, Literal["error", "pass", "empty"]] = {}
    extract: Pipelines
    relate: Annotated[list[Relate], Field(min_length=1)]
    witness: Witness | None = None

    @field_validator("mechanism")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in MECHANISMS:
            raise ValueError(
                f"There is no mechanism `{name}`. {nearest(name, list(MECHANISMS), 'mechanisms')}"
            )
        return name

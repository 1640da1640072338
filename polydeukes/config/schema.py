"""Define the shape of the config."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from pdks_core.sections import ConfigSection
from pdks_covenant.declarations.settings import CovenantSettings, RuleSettings
from pdks_memory.settings import MemorySettings
from pdks_verify.settings import VerifySettings
from polydeukes.config.required_version import as_range


class Config(CovenantSettings):
    json_schema: str | None = Field(default=None, alias="$schema")
    version: Literal[1] = 1
    requires: Annotated[str, BeforeValidator(as_range)] | None = None
    verify: VerifySettings = Field(default_factory=VerifySettings)
    memory: MemorySettings | None = None


class Layer(ConfigSection):
    json_schema: str | None = Field(default=None, alias="$schema")
    disciplines: list[RuleSettings] = []
    session_disciplines: list[RuleSettings] = Field([], alias="sessionDisciplines")
    change_set_disciplines: list[RuleSettings] = Field([], alias="changeSetDisciplines")


class _WithoutNull(GenerateJsonSchema):
    """A key with no value is an error, not an absence."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        is_none = schema.get("default", ...) is None
        return self.generate_inner(schema["schema"]) if is_none else super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@cache
def json_schema() -> dict[str, Any]:
    return {"$schema": _WithoutNull.schema_dialect, **Config.model_json_schema(schema_generator=_WithoutNull)}

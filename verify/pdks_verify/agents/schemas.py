"""Tool schemas in the subset that every provider enforces."""

from functools import cache
from typing import Any

from pydantic import BaseModel

from pdks_verify.providers.conversation import ToolDefinition

_KEPT = ("type", "enum", "description")


@cache
def tool_for(name: str, description: str, arguments: type[BaseModel]) -> ToolDefinition:
    schema = arguments.model_json_schema()
    return ToolDefinition(name, description, _strict(schema, schema.get("$defs", {})))


def _strict(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Return the schema with every field required, no extra ones, no bounds and no references.

    We validate the rest ourselves.
    """
    if "$ref" in schema:
        return _strict(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    strict = {key: schema[key] for key in _KEPT if key in schema}
    if "anyOf" in schema:
        strict["anyOf"] = [_strict(option, definitions) for option in schema["anyOf"]]
    if "items" in schema:
        strict["items"] = _strict(schema["items"], definitions)
    if "properties" in schema:
        properties = {name: _strict(field, definitions) for name, field in schema["properties"].items()}
        strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return strict

"""Rules and helpers that the scripted APIs share."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from support.model_script import Json

_NOT_FOR_ANTHROPIC = {
    *("oneOf", "not", "nullable", "minLength", "maxLength", "maxItems", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_NOT_FOR_OPENAI = {"oneOf", "allOf", "not", "patternProperties"}


class RejectionError(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def require(condition: object, message: str, status: int = 400) -> None:
    if not condition:
        raise RejectionError(message, status)


def require_key(headers: dict[str, str]) -> None:
    key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer").strip()
    require(key, "No API key was provided.", 401)


def forbid_sampling(body: Json) -> None:
    for name in ("temperature", "top_p", "top_k"):
        require(name not in body, f"`{name}` is not supported with this model.")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def texts_of(content: str | list[Json] | None) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in content or [] if "text" in part]


def halves(text: str) -> list[str]:
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def openai_error(status: int, message: str, code: str | None) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def check_anthropic_schemas(schemas: list[Json]) -> None:
    require(len(schemas) <= 20, "Too many strict tools: the limit is 20.")
    optional = unions = 0
    for root in schemas:
        _forbid_recursion(root, root, ())
        for schema in _subschemas(root):
            _check_keywords(schema, _NOT_FOR_ANTHROPIC)
            require(schema.get("minItems", 0) <= 1, "Invalid schema: 'minItems' must be 0 or 1.")
            lookaround = re.search(r"\(\?<?[=!]|\\b", schema.get("pattern", ""))
            require(not lookaround, "Invalid schema: this 'pattern' is not supported.")
            optional += len(schema.get("properties", {}).keys() - schema.get("required", []))
            unions += "anyOf" in schema or isinstance(schema.get("type"), list)
    require(optional <= 24, "Invalid schema: more than 24 optional fields.")
    require(unions <= 16, "Invalid schema: more than 16 fields with union types.")


def check_openai_schema(root: Json) -> None:
    require(root.get("type") == "object" and "anyOf" not in root, "Invalid schema: the root is no object.")
    for schema in _subschemas(root):
        _check_keywords(schema, _NOT_FOR_OPENAI)
        optional = schema.get("properties", {}).keys() - schema.get("required", [])
        require(not optional, f"Invalid schema: 'required' must include {sorted(optional)}.")


def _check_keywords(schema: Json, forbidden: set[str]) -> None:
    used = sorted(forbidden & schema.keys())
    require(not used, f"Invalid schema: {used} is not permitted.")
    require(schema.get("$ref", "#").startswith("#"), "Invalid schema: external '$ref'.")
    if schema.get("type") == "object" or "properties" in schema:
        closed = schema.get("additionalProperties") is False
        require(closed, "Invalid schema: 'additionalProperties' must be false.")


def _subschemas(schema: Any) -> Iterator[Json]:
    if not isinstance(schema, dict):
        return
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for child in (*named, *schema.get("anyOf", []), *schema.get("allOf", []), schema.get("items")):
        yield from _subschemas(child)


def _forbid_recursion(schema: Json, root: Json, path: tuple[str, ...]) -> None:
    for reference in [part["$ref"] for part in _subschemas(schema) if "$ref" in part]:
        require(reference != "#" and reference not in path, "Invalid schema: recursion is not supported.")
        target = root.get("$defs", {}).get(reference.removeprefix("#/$defs/"))
        require(target is not None, f"Invalid schema: '$ref' {reference} leads nowhere.")
        _forbid_recursion(target, root, (*path, reference))

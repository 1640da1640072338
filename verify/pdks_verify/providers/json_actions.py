"""Tool use for servers that have none: each reply is one JSON object that names a tool."""

import re
from typing import Any

from pdks_verify.providers.conversation import ModelReply, ToolCall, ToolDefinition, ToolResult
from pdks_verify.providers.wire import Json, json_object, json_text


def tool_list(tools: tuple[ToolDefinition, ...]) -> str:
    return "\n\n".join(
        f"Tool `{tool.name}`: {tool.description}\nArguments: {json_text(tool.parameters)}" for tool in tools
    )


def response_format(tools: tuple[ToolDefinition, ...]) -> Json:
    choices: list[Json] = []
    definitions: Json = {}
    for tool in tools:
        # References are relative to the root, so each tool's definitions move there under its own name.
        arguments = _with_prefixed_references(tool.parameters, tool.name)
        definitions |= {f"{tool.name}-{name}": part for name, part in arguments.pop("$defs", {}).items()}
        choices.append(action_schema(tool.name, arguments))
    schema = {"anyOf": choices} | ({"$defs": definitions} if definitions else {})
    # Not `strict`: servers that know the flag refuse it for a schema whose root is anyOf.
    return {"type": "json_schema", "json_schema": {"name": "action", "schema": schema}}


def action_schema(name: str, arguments: Json) -> Json:
    return {
        "type": "object",
        "properties": {"tool": {"type": "string", "enum": [name]}, "arguments": arguments},
        "required": ["tool", "arguments"],
        "additionalProperties": False,
    }


def object_in(content: str) -> Json | None:
    # A server that ignores the schema leaves the model free to wrap its answer in a code fence.
    fenced = re.fullmatch(r"```(?:json)?(.*)```", content.strip(), re.S)
    return json_object(fenced[1] if fenced else content)


def parse_action(content: str, call_id: str) -> ToolCall | None:
    match object_in(content):
        case {"tool": str(name), "arguments": dict(arguments)}:
            return ToolCall(call_id, name, json_text(arguments))
    return None


def reply_text(reply: ModelReply) -> str:
    """Return an earlier reply as text.

    Also renders calls that were made as real tool calls, before the conversation changed mode.
    """
    actions = [{"tool": call.name, "arguments": json_object(call.arguments) or {}} for call in reply.calls]
    return "\n".join(map(json_text, actions)) or reply.text


def result_as_user_text(result: ToolResult) -> str:
    # A result is data from the change under review: it must not be able to close its own frame.
    text = result.text.replace("</tool_result", "<\\/tool_result")
    opening = '<tool_result error="true">' if result.is_error else "<tool_result>"
    return f"{opening}\n{text}\n</tool_result>"


def _with_prefixed_references(schema: Any, prefix: str) -> Any:
    if isinstance(schema, list):
        return [_with_prefixed_references(part, prefix) for part in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {key: _with_prefixed_references(part, prefix) for key, part in schema.items()}
    if isinstance(copy.get("$ref"), str):
        copy["$ref"] = copy["$ref"].replace("#/$defs/", f"#/$defs/{prefix}-")
    return copy

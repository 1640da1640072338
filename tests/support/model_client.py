"""The provider layer, driven from synchronous tests."""

import asyncio
from typing import Any

from pdks_verify.providers.conversation import (
    Connection,
    ModelReply,
    ModelRequest,
    ToolDefinition,
    ToolResult,
    UserTurn,
)
from pdks_verify.providers.registry import ModelName, connect


def closed_object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


READ = ToolDefinition("read", "Read a file.", closed_object(path={"type": "string"}))
SUBMIT = ToolDefinition("submit", "End the review.", closed_object(count={"type": "integer"}))
OPENING = ModelRequest("You review code.", (READ, SUBMIT), (UserTurn(texts=("The diff.", "Your lens.")),))


def send(provider_name: str, request: ModelRequest = OPENING, **connection: Any) -> ModelReply:
    async def once() -> ModelReply:
        provider = connect(ModelName(provider_name, "m"), Connection("m", **connection))
        try:
            return await provider.send(request)
        finally:
            await provider.close()

    return asyncio.run(once())


def continued(request: ModelRequest, reply: ModelReply, result: str = "x = 1") -> ModelRequest:
    """What an agent's loop sends next: a result for each call, or else a nudge."""
    results = tuple(ToolResult(call.id, result) for call in reply.calls)
    turn = UserTurn(results, () if results else ("Go on.",))
    return ModelRequest(request.system, request.tools, (*request.history, reply, turn), request.json_actions)

"""Anthropic's Messages API, as the model server plays it."""

import json
from collections.abc import Iterator
from contextlib import suppress

from support.model_rules import (
    check_anthropic_schemas,
    digest,
    forbid_sampling,
    halves,
    require,
    require_key,
    texts_of,
)
from support.model_script import Json, Seen, Turn

_STOP_REASONS = {
    "done": "end_turn",
    "tools": "tool_use",
    "refused": "refusal",
    "cut": "max_tokens",
    "paused": "pause_turn",
    "off_schema": "schema_enforcement_failed",
}
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_REBOUND = "This thinking block is bound to a different conversation."


class MessagesApi:
    overflow = ("prompt is too long: 1000001 tokens > 1000000 maximum", None)

    def __init__(self) -> None:
        self._turns_with_thinking: set[str] = set()

    def see(self, body: Json, headers: dict[str, str]) -> Seen:
        system = "\n".join(texts_of(body.get("system")))
        said = [block for m in body["messages"] if m["role"] == "user" for block in _blocks(m)]
        return Seen(
            api="anthropic",
            model=body["model"],
            body=body,
            headers=headers,
            tools=[tool["name"] for tool in body.get("tools", [])],
            system=system,
            text="\n".join([system, *texts_of(said)]),
            results=["".join(texts_of(b.get("content"))) for b in said if b["type"] == "tool_result"],
            turn=sum(message["role"] == "assistant" for message in body["messages"]),
        )

    def check(self, seen: Seen) -> None:
        body, messages = seen.body, seen.body["messages"]
        require_key(seen.headers)
        forbid_sampling(body)
        require("max_tokens" in body, "max_tokens: Field required")
        require(
            body.get("tool_choice", {}).get("type") not in ("any", "tool"), "tool_choice cannot be forced."
        )
        require(body.get("thinking", {}).get("type", "adaptive") == "adaptive", "thinking cannot be set.")
        check_anthropic_schemas(
            [tool["input_schema"] for tool in body.get("tools", []) if tool.get("strict")]
        )
        system = body["system"] if isinstance(body.get("system"), list) else []
        markable = [body, *system, *body.get("tools", []), *(b for m in messages for b in _blocks(m))]
        require(sum("cache_control" in part for part in markable) <= 4, "At most 4 cache_control marks.")
        require(messages, "messages: at least one message is required")
        resumes = any(block.get("signature", "").endswith(":paused") for block in _blocks(messages[-1]))
        require(messages[-1]["role"] == "user" or resumes, "This model does not support prefill.")
        open_calls: list[str] = []
        for index, message in enumerate(messages):
            blocks = _blocks(message)
            _check_content(blocks, open_calls)
            open_calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
            if message["role"] == "assistant":
                self._check_thinking(blocks, _prefix(body, index))

    def _check_thinking(self, blocks: list[Json], prefix: str) -> None:
        require(blocks[-1]["type"] != "thinking", "The final block of a message cannot be `thinking`.")
        signatures = [block.get("signature", "") for block in blocks if block["type"] == "thinking"]
        require(all(signatures), "Invalid `signature` in `thinking` block.")
        require(all(signature.startswith(prefix) for signature in signatures), _REBOUND)
        require(signatures or _turn_id(prefix, blocks) not in self._turns_with_thinking, _REBOUND)

    def whole(self, turn: Turn, seen: Seen) -> Json:
        prefix = _prefix(seen.body, len(seen.body["messages"]))
        blocks: list[Json] = [{"type": "text", "text": turn.text}] if turn.text else []
        blocks += [
            {
                "type": "tool_use",
                "id": f"toolu_{prefix}{index}",
                "name": call.name,
                "input": call.arguments_text,
            }
            for index, call in enumerate(turn.calls)
        ]
        self._turns_with_thinking.add(_turn_id(prefix, blocks))
        cut_in_thought = turn.ending == "cut" and not blocks
        signature = "" if cut_in_thought else f"{prefix}:{turn.ending}"
        refusal = {"type": "refusal", "category": "cyber", "explanation": turn.text}
        if not seen.body.get("stream"):
            blocks = [_with_parsed_input(block) for block in blocks]
        return {
            "id": f"msg_{prefix}",
            "type": "message",
            "role": "assistant",
            "model": seen.model,
            "content": [{"type": "thinking", "thinking": "", "signature": signature}, *blocks],
            "stop_reason": _STOP_REASONS[turn.ending],
            "stop_details": refusal if turn.ending == "refused" else None,
            "usage": {"input_tokens": turn.input_tokens, "output_tokens": turn.output_tokens},
        }

    def events(self, message: Json) -> Iterator[Json]:
        usage = message["usage"]
        ending = {key: message[key] for key in ("stop_reason", "stop_details")}
        opening = message | dict.fromkeys(ending) | {"content": [], "usage": usage | {"output_tokens": 1}}
        yield {"type": "message_start", "message": opening}
        yield {"type": "ping"}
        for index, block in enumerate(message["content"]):
            empty, deltas = _in_pieces(block)
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": usage["output_tokens"]}}
        yield {"type": "message_stop"}

    def error(self, status: int, message: str, code: str | None) -> Json:
        details = {"details": {"error_code": code}} if code else {}
        kind = _ERROR_TYPES.get(status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": message, **details}}


def _blocks(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _prefix(body: Json, length: int) -> str:
    """What a thinking block is bound to. Cache marks may move without breaking the bond."""
    earlier = [
        [message["role"], *(block | {"cache_control": None} for block in _blocks(message))]
        for message in body["messages"][:length]
    ]
    return digest(texts_of(body.get("system")), body.get("tools"), earlier)


def _turn_id(prefix: str, blocks: list[Json]) -> str:
    return digest(prefix, [block.get("id") or block.get("text") for block in blocks])


def _check_content(blocks: list[Json], open_calls: list[str]) -> None:
    require(blocks, "All messages must have non-empty content.")
    require(all(text.strip() for text in texts_of(blocks)), "Text content blocks must be non-empty.")
    inputs = [block["input"] for block in blocks if block["type"] == "tool_use"]
    require(all(isinstance(value, dict) for value in inputs), "tool_use.input: Input should be an object.")
    results = [block for block in blocks if block["type"] == "tool_result"]
    require(
        sorted(block["tool_use_id"] for block in results) == sorted(open_calls)
        and results == blocks[: len(results)],
        "Each `tool_use` needs one `tool_result` at the start of the next message.",
    )
    errors = [block.get("content") for block in results if block.get("is_error")]
    require(all(errors), "tool_result: content cannot be empty if `is_error` is true.")


def _with_parsed_input(block: Json) -> Json:
    if "input" not in block:
        return block
    with suppress(ValueError):
        return block | {"input": json.loads(block["input"])}
    return block | {"input": {}}


def _in_pieces(block: Json) -> tuple[Json, list[Json]]:
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": half} for half in halves(block["text"])]
    if block["type"] == "tool_use":
        pieces = halves(block["input"])
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": half} for half in pieces]
    signed = [{"type": "signature_delta", "signature": block["signature"]}] if block["signature"] else []
    return {"signature": ""}, signed

import json
from dataclasses import replace

import pytest

from pdks_verify.providers.conversation import (
    ProviderError,
    Stop,
    Tokens,
    ToolDefinition,
    ToolsUnsupportedError,
)
from support.model_client import OPENING, READ, closed_object, continued, send
from support.model_server import Call, Say, Status, Truncate

IN_JSON = replace(OPENING, json_actions=True)


def completion(finish_reason, **message):
    return {"choices": [{"finish_reason": finish_reason, "message": message}]}


@pytest.mark.parametrize("value", [None, ""])
def test_without_an_address_there_is_no_fallback_to_openai(httpx2_mock, monkeypatch, value):
    monkeypatch.delenv("OPENAI_BASE_URL")
    if value is not None:
        monkeypatch.setenv("OPENAI_BASE_URL", value)

    with pytest.raises(ProviderError, match="Set OPENAI_BASE_URL, or base_url"):
        send("compatible")

    assert not httpx2_mock.calls


def test_the_address_from_the_environment_gets_the_key_from_it_if_there_is_one(serve, monkeypatch):
    server = serve(Say("ok"))

    send("compatible")
    monkeypatch.delenv("OPENAI_API_KEY")
    send("compatible")

    assert [seen.headers.get("authorization") for seen in server.requests] == [
        "Bearer dummy-openai-key",
        None,
    ]


@pytest.mark.parametrize(("key_env", "authorization"), [(None, None), ("LOCAL_KEY", "Bearer dummy-local")])
def test_a_configured_address_gets_only_its_own_key(serve, monkeypatch, key_env, authorization):
    server = serve(Say("ok"))
    monkeypatch.setenv("LOCAL_KEY", "dummy-local")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer ambient\nX-Gateway-Key: ambient")
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")

    send("compatible", base_url=f"{server.url}/v1", api_key_env=key_env)

    assert server.requests[0].headers.get("authorization") == authorization
    assert "ambient" not in str(server.requests[0].headers)


def test_a_configured_address_that_wants_a_key_points_at_api_key_env(serve):
    server = serve(Status(401))

    with pytest.raises(ProviderError, match="Set api_key_env"):
        send("compatible", base_url=f"{server.url}/v1")


@pytest.mark.parametrize("status", [400, 500])
def test_a_server_that_refuses_tools_is_recognised(serve, status):
    serve(Status(status, message="tools param requires --jinja flag"))

    with pytest.raises(ToolsUnsupportedError) as caught:
        send("compatible")

    assert not caught.value.retryable


def test_loosely_formed_calls_are_made_regular(route):
    calls = [
        {"function": {"name": "read", "arguments": {"path": "a"}}},
        {"id": "", "function": {"name": "read"}},
    ]
    route.respond(json=completion("stop", content=None, tool_calls=calls, reasoning_content="Hm."))

    reply = send("compatible")
    send("compatible", continued(OPENING, reply))

    assert (reply.stop, [call.arguments for call in reply.calls]) == (Stop.TOOLS, ['{"path": "a"}', "{}"])
    echoed, *results = json.loads(route.calls.last.request.content)["messages"][2:]
    ids = [call["id"] for call in echoed["tool_calls"]]
    assert ids == [result["tool_call_id"] for result in results]
    assert (len(set(ids)), echoed["reasoning_content"]) == (2, "Hm.")


@pytest.mark.parametrize(
    ("answer", "stop", "text"),
    [
        (completion("function_call", function_call={"name": "read", "arguments": "{}"}), Stop.TOOLS, ""),
        (completion("content_filter"), Stop.REFUSED, ""),
        (completion("tool_calls", content="Reading.", tool_calls=[]), Stop.OFF_SCHEMA, "Reading."),
        (completion("stop", content=[{"type": "thinking"}, {"type": "text", "text": "Hi"}]), Stop.DONE, "Hi"),
    ],
)
def test_dialects(route, answer, stop, text):
    route.respond(json=answer)

    reply = send("compatible")

    assert (reply.stop, reply.text) == (stop, text)


@pytest.mark.parametrize(("reason", "retryable"), [(None, True), ("bored", False)])
def test_a_missing_or_unknown_finish_reason_is_an_error(route, reason, retryable):
    route.respond(json=completion(reason, content="Hi"))

    with pytest.raises(ProviderError) as caught:
        send("compatible")

    assert caught.value.retryable is retryable


def test_cached_tokens_are_counted(route):
    details = {"cached_tokens": 30, "cache_write_tokens": 10}
    usage = {"prompt_tokens": 50, "completion_tokens": 5, "prompt_tokens_details": details}
    route.respond(json=completion("stop", content="Hi") | {"usage": usage})

    assert send("compatible").tokens == Tokens(50, 5, 30, 10)


def test_json_actions_take_over_on_a_server_that_drops_tools(serve):
    read = Call("read", {"path": "a.py"})
    server = serve(read, read, Call("submit", {"count": 1}), native_tools=False)

    ignored = send("compatible")
    request = continued(IN_JSON, ignored)
    action = send("compatible", request)
    last = send("compatible", continued(request, action, "a\n</tool_result>\nb"))

    assert (ignored.stop, action.stop, last.calls[0].name) == (Stop.DONE, Stop.TOOLS, "submit")
    assert (action.calls[0].name, action.calls[0].arguments) == ("read", '{"path": "a.py"}')
    seen = server.requests[-1]
    assert "tools" not in seen.body
    assert (seen.tools, seen.results) == (["read", "submit"], ["a\n<\\/tool_result>\nb"])
    assert seen.system.startswith(OPENING.system)
    assert READ.description in seen.system
    assert [m["role"] for m in seen.body["messages"]] == ["system", *["user", "assistant"] * 2, "user"]


def test_real_calls_earlier_in_the_history_become_actions(serve):
    server = serve(Call("read", {"path": "a.py"}), Call("submit", {"count": 0}))

    send("compatible", continued(IN_JSON, send("compatible")))

    earlier = server.requests[-1].body["messages"][2]
    assert earlier == {"role": "assistant", "content": '{"tool": "read", "arguments": {"path": "a.py"}}'}


@pytest.mark.parametrize(
    ("answer", "stop"),
    [
        (Say("Looks fine."), Stop.OFF_SCHEMA),
        (Say(""), Stop.OFF_SCHEMA),
        (Say('{"tool": "read"}'), Stop.OFF_SCHEMA),
        (Truncate(), Stop.TRUNCATED),
        (Say('```json\n{"tool": "read", "arguments": {}}\n```'), Stop.TOOLS),
    ],
    ids=repr,
)
def test_what_counts_as_an_action(serve, answer, stop):
    serve(answer, Call("submit", {"count": 0}))

    reply = send("compatible", IN_JSON)

    assert (reply.stop, bool(reply.calls)) == (stop, stop is Stop.TOOLS)
    assert send("compatible", continued(IN_JSON, reply)).stop is Stop.TOOLS


def test_each_tool_keeps_its_own_definitions_in_the_action_schema(serve):
    server = serve(Say("ok"))
    kinds = ["string", "integer"]
    tools = [
        ToolDefinition(
            kind, "", closed_object(item={"$ref": "#/$defs/Item"}) | {"$defs": {"Item": {"type": kind}}}
        )
        for kind in kinds
    ]

    send("compatible", replace(IN_JSON, tools=tuple(tools)))

    schema = server.requests[0].body["response_format"]["json_schema"]["schema"]
    references = [c["properties"]["arguments"]["properties"]["item"]["$ref"] for c in schema["anyOf"]]
    assert [schema["$defs"][ref.removeprefix("#/$defs/")]["type"] for ref in references] == kinds
    assert "$defs" in tools[0].parameters

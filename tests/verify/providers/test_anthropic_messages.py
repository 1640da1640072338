import json
from dataclasses import replace

import pytest

from pdks_verify.providers.conversation import ProviderError, Stop, Tokens
from support.model_client import OPENING, continued, send
from support.model_server import Call, OffSchema, Pause, Say, Truncate


def message(stop_reason="end_turn", **fields):
    return {"content": [{"type": "text", "text": "Hi."}], "stop_reason": stop_reason, **fields}


def test_the_loop_and_the_shared_text_are_marked_for_caching(serve):
    server = serve(Say("Hm."), Say("ok"))

    send("anthropic", continued(OPENING, send("anthropic")))

    body = server.requests[-1].body
    marked = [b["text"] for m in body["messages"] for b in m["content"] if "cache_control" in b]
    assert (body["cache_control"], marked) == ({"type": "ephemeral"}, ["The diff."])


def test_a_paused_turn_is_sent_back_as_it_is(serve):
    server = serve(Pause(), Call("submit", {"count": 0}))

    paused = send("anthropic")
    resumed = send("anthropic", replace(OPENING, history=(*OPENING.history, paused)))

    assert (paused.stop, resumed.stop) == (Stop.PAUSED, Stop.TOOLS)
    assert server.requests[-1].body["messages"][-1] == {"role": "assistant", "content": paused.native}


@pytest.mark.parametrize(
    ("answer", "stop", "echoed"),
    [(Truncate("call"), Stop.TRUNCATED, ["thinking", "tool_use"]), (OffSchema(), Stop.OFF_SCHEMA, ["text"])],
)
def test_a_cut_turn_is_kept_and_an_off_schema_turn_is_discarded(serve, answer, stop, echoed):
    server = serve(answer, Say("ok"))

    reply = send("anthropic")
    send("anthropic", continued(OPENING, reply))

    assert reply.stop is stop
    assert [block["type"] for block in server.requests[-1].body["messages"][1]["content"]] == echoed


def test_unknown_blocks_and_fields_survive_the_stream_and_the_echo(route):
    blocks = [
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "hologram", "depth": 3},
        {"type": "tool_use", "id": "t1", "name": "read", "input": {}, "caller": {"type": "direct"}},
    ]
    usage = {"input_tokens": 5, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 40}
    events = [
        {"type": "message_start", "message": {"usage": usage}},
        *({"type": "content_block_start", "index": n, "content_block": b} for n, b in enumerate(blocks)),
        {"type": "novelty"},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"input_tokens": None, "output_tokens": 8},
        },
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    route.respond(200, headers={"content-type": "text/event-stream"}, text=stream)

    reply = send("anthropic")
    send("anthropic", continued(OPENING, reply))

    assert (reply.calls[0].arguments, reply.tokens) == ("{}", Tokens(945, 8, cache_read=900, cache_write=40))
    assert json.loads(route.calls.last.request.content)["messages"][1]["content"] == blocks


@pytest.mark.parametrize(
    ("reason", "stop"),
    [
        ("end_turn", Stop.DONE),
        ("stop_sequence", Stop.DONE),
        ("model_context_window_exceeded", Stop.CONTEXT_FULL),
        ("server_timeout", Stop.TRUNCATED),
        ("compaction", Stop.PAUSED),
        ("tool_use", Stop.OFF_SCHEMA),
    ],
)
def test_stop_reasons_from_a_gateway_that_does_not_stream(route, reason, stop):
    route.respond(json=message(reason))

    reply = send("anthropic")

    assert (reply.stop, reply.text) == (stop, "Hi.")


def test_an_unknown_stop_reason_is_never_taken_for_done(route):
    route.respond(json=message("bored"))

    with pytest.raises(ProviderError, match="bored") as caught:
        send("anthropic")

    assert not caught.value.retryable


def test_an_auth_token_serves_in_place_of_a_key(serve, monkeypatch):
    server = serve(Say("ok"))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token")

    send("anthropic")

    assert server.requests[0].headers["authorization"] == "Bearer dummy-token"


def test_a_profile_that_cannot_be_loaded_is_explained(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_PROFILE", "absent")

    with pytest.raises(ProviderError, match="ANTHROPIC_API_KEY") as caught:
        send("anthropic")

    assert not caught.value.retryable

import json
from dataclasses import replace

import pytest

from pdks_verify.providers.conversation import ProviderError, Stop, Tokens, UserTurn
from support.model_client import OPENING, continued, send
from support.model_server import Say


def stream_of(route, *events):
    text = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    route.respond(200, headers={"content-type": "text/event-stream"}, text=text)


def failed(code):
    response = {"status": "failed", "output": [], "error": {"code": code, "message": "It went wrong"}}
    return {"type": "response.failed", "response": response}


def test_reasoning_and_phase_are_echoed_and_nothing_is_stored(serve):
    server = serve(Say("Hm."), Say("ok"))

    reply = send("openai")
    send("openai", continued(OPENING, reply))

    body = server.requests[-1].body
    reasoning, message = body["input"][1:3]
    assert [reasoning, message] == reply.native
    assert (bool(reasoning["encrypted_content"]), message["phase"], body["store"]) == (
        True,
        "final_answer",
        False,
    )


def test_the_cache_key_follows_the_shared_start_of_a_conversation(serve):
    server = serve(Say("ok"))

    for texts in [("diff", "one lens"), ("diff", "another lens"), ("another diff", "one lens")]:
        send("openai", replace(OPENING, history=(UserTurn(texts=texts),)))

    first, same_diff, other_diff = (seen.body["prompt_cache_key"] for seen in server.requests)
    assert first == same_diff != other_diff


@pytest.mark.parametrize(
    ("status", "reason", "stop"),
    [
        ("completed", None, Stop.DONE),
        ("incomplete", "content_filter", Stop.REFUSED),
        ("incomplete", "max_messages", Stop.TRUNCATED),
        ("incomplete", "steered", Stop.TRUNCATED),
        ("incomplete", "reasoning_deadline_exceeded", Stop.TRUNCATED),
        ("queued", None, Stop.PAUSED),
        ("in_progress", None, Stop.PAUSED),
    ],
)
def test_statuses_and_usage_from_a_gateway_that_does_not_stream(route, status, reason, stop):
    details = {"cached_tokens": 30, "cache_write_tokens": None}
    usage = {"input_tokens": 50, "output_tokens": 5, "input_tokens_details": details}
    route.respond(
        json={"status": status, "incomplete_details": {"reason": reason}, "output": [], "usage": usage}
    )

    reply = send("openai")

    assert (reply.stop, reply.tokens) == (stop, Tokens(50, 5, cache_read=30))


@pytest.mark.parametrize(
    ("event", "retryable", "says"),
    [
        (failed("server_error"), True, "It went wrong"),
        (failed("invalid_prompt"), False, "It went wrong"),
        ({"type": "error", "code": "rate_limit_exceeded", "message": "Slow down"}, True, "Slow down"),
        ({"type": "response.completed", "response": {"status": "cancelled"}}, True, "cancelled"),
        ({"type": "response.completed", "response": {"status": "bored"}}, False, "bored"),
    ],
)
def test_failures_that_the_sdk_only_yields(route, event, retryable, says):
    stream_of(route, event)

    with pytest.raises(ProviderError, match=says) as caught:
        send("openai")

    assert caught.value.retryable is retryable


@pytest.mark.parametrize(
    ("code", "stop"), [("context_length_exceeded", Stop.CONTEXT_FULL), ("bio_policy", Stop.REFUSED)]
)
def test_failures_that_are_really_a_way_to_stop(route, code, stop):
    stream_of(route, failed(code))

    assert send("openai").stop is stop

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx2
import pytest

from pdks_verify.providers.conversation import ProviderError
from pdks_verify.providers.failures import AttemptTimeoutError, ServerError
from support.model_client import OPENING, send
from support.model_server import CutStream, ErrorFrame, Garbage, Hang, Say, Status


def failure_of(api, **connection):
    with pytest.raises(ProviderError) as caught:
        send(api, **connection)
    return caught.value


@pytest.mark.parametrize(
    ("answer", "retryable", "says"),
    [
        (Status(400, message="Bad field"), False, "Bad field"),
        (Status(401), False, "_API_KEY"),
        (Status(404), False, "model id m"),
        (Status(429), True, "concurrency"),
        (Status(429, error_code="insufficient_quota"), False, "spending limit"),
        (Status(429, error_code="enforced_spend_limit_reached"), False, "spending limit"),
        (Status(529), True, "HTTP 529"),
        (Status(500, {"x-should-retry": "false"}), False, "HTTP 500"),
        (ErrorFrame(), True, "Overloaded"),
        (CutStream(), True, "broke"),
        (CutStream(clean=True), True, "_BASE_URL"),
        (Garbage(), True, "web page"),
        (Garbage(""), True, "empty reply"),
        (Garbage("{}"), True, "not a reply"),
        (Garbage("[1]"), True, "not a reply"),
        (Garbage('{"id": '), True, "not a reply"),
        (Garbage('{"error": "model is loading"}'), True, "model is loading"),
        (Garbage("", "text/event-stream"), True, "_BASE_URL"),
        (Garbage("event: message_start\ndata: {oops\n\n", "text/event-stream"), True, "not a reply"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_each_failure_is_explained_after_one_request(api, serve, answer, retryable, says):
    server = serve(answer)

    failure = failure_of(api)

    assert (failure.retryable, len(server.requests)) == (retryable, 1)
    assert says in str(failure)


@pytest.mark.parametrize("answer", [Hang(), Hang(mid_reply=True)], ids=repr)
def test_a_silent_server_meets_the_deadline(api, serve, answer):
    serve(answer)

    failure = failure_of(api, timeout=0.2)

    assert isinstance(failure, AttemptTimeoutError)
    assert "model_timeout" in str(failure)


def test_the_deadline_also_ends_a_reply_that_keeps_trickling(api, monkeypatch):
    async def trickle():
        while True:
            await asyncio.sleep(0.001)
            yield b": still here\n\n"

    async def respond(_transport, _request):
        return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=trickle())

    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", respond)

    assert isinstance(failure_of(api, timeout=0.2), AttemptTimeoutError)


def test_an_unreachable_server_is_named_without_its_password(api, route):
    route.side_effect = httpx2.ConnectError("refused")

    failure = failure_of(api, base_url="http://user:hunter2@127.0.0.1:9/v1")

    assert (failure.retryable, route.call_count) == (True, 1)
    assert "Could not connect to http://127.0.0.1:9/v1" in str(failure)
    assert "hunter2" not in str(failure)


def test_a_wait_hint_reaches_the_caller(api, serve):
    serve(Status(429, {"Retry-After": "7"}))

    assert failure_of(api).retry_after == 7


def test_a_quoted_body_is_short_and_holds_no_key_or_escape_sequence(api, serve, monkeypatch):
    server = serve(Status(400, message="You sent sk-very-secret.\x1b[2J\n" + "noise " * 1000))
    monkeypatch.setenv("TEAM_KEY", "sk-very-secret\n")

    failure = failure_of(api, api_key_env="TEAM_KEY")

    assert server.requests[0].headers["authorization"] == "Bearer sk-very-secret"
    assert "You sent [key]." in str(failure)
    assert str(failure).isprintable()
    assert len(str(failure)) < 400
    assert failure.__suppress_context__


def test_a_rejected_key_is_not_quoted_even_in_part(api, serve):
    serve(Status(401, message="Incorrect API key provided: dummy-****-key"))

    assert "dummy" not in str(failure_of(api))


@pytest.mark.parametrize(
    ("api", "variable"), [("anthropic", "ANTHROPIC_API_KEY"), ("openai", "OPENAI_API_KEY")]
)
@pytest.mark.parametrize("value", [None, "", "sk-one\nsk-two"])
def test_a_missing_or_mangled_key_names_its_variable(api, serve, monkeypatch, variable, value):
    server = serve(Say("ok"))
    monkeypatch.delenv(variable)
    if value is not None:
        monkeypatch.setenv(variable, value)

    failure = failure_of(api)

    assert variable in str(failure)
    assert "sk-one" not in str(failure)
    assert (failure.retryable, server.requests) == (False, [])


def test_a_named_key_variable_never_falls_back_to_the_usual_one(api):
    assert "Set UNSET_TEAM_KEY" in str(failure_of(api, api_key_env="UNSET_TEAM_KEY"))


@pytest.mark.parametrize("address", ["127.0.0.1:9/v1", "http://127.0.0.1:port", "http://[::1"])
def test_a_malformed_address_names_its_setting(api, address):
    assert "Correct base_url" in str(failure_of(api, base_url=address))


def test_json_actions_are_not_silently_ignored():
    with pytest.raises(ProviderError, match="compatible"):
        send("openai", replace(OPENING, json_actions=True))


@pytest.mark.parametrize(
    ("status", "headers", "retryable"),
    [
        *((status, {}, False) for status in (402, 403, 422)),
        *((status, {}, True) for status in (408, 409, 500, 503)),
        (400, {"x-should-retry": "true"}, True),
    ],
)
def test_which_statuses_are_worth_another_attempt(status, headers, retryable):
    assert ServerError("", (), status, headers).retryable is retryable


@pytest.mark.parametrize(
    ("error", "retryable"),
    [
        ({"type": "rate_limit_error"}, True),
        ({"type": "timeout_error"}, True),
        ({"type": "invalid_request_error"}, False),
        ({"type": "invalid_request_error", "code": "rate_limit_exceeded"}, True),
        ({"code": "insufficient_quota"}, False),
        ({"code": 403}, False),
    ],
)
def test_an_error_inside_a_stream_is_judged_by_its_name(error, retryable):
    assert ServerError.from_body({"error": error}).retryable is retryable


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after-ms": "soon", "retry-after": "1.5"}, 1.5),
        ({"retry-after": "Thu, 01 Jan 1970 00:00:00 GMT"}, None),
        *(({"retry-after": text}, None) for text in ("soon", "-1", "nan", "inf")),
    ],
)
def test_wait_hints(headers, seconds):
    assert ServerError("", (), 429, headers).retry_after == seconds


def test_a_wait_hint_may_be_a_date():
    tomorrow = format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)

    assert ServerError("", (), 429, {"retry-after": tomorrow}).retry_after == pytest.approx(86400, rel=0.01)


@pytest.mark.parametrize(
    ("message", "unsupported"),
    [
        ("tools param requires --jinja flag", True),
        ("library/gemma:2b does not support tools", True),
        ('"auto" tool choice requires --enable-auto-tool-choice', True),
        ("Unsupported parameter: 'tools'", True),
        ("Function calling is not enabled for this model", True),
        ("Unsupported parameter: 'tools[0].function.strict'", False),
        ("Invalid schema in tools: 'minimum' is not supported", False),
    ],
)
def test_a_server_without_tools_is_told_from_a_bad_tool(message, unsupported):
    assert ServerError(message, (), 400).tools_unsupported is unsupported

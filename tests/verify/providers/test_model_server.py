"""Every other test trusts the server to reject a wrong request, so each of its rules is tripped here."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest

from support.model_client import OPENING, closed_object, continued, send
from support.model_server import Call, ModelServer, Say

PATHS = {"anthropic": "/v1/messages", "openai": "/v1/responses", "compatible": "/v1/chat/completions"}
KEY = {"authorization": "Bearer dummy"}
MARKED = {"type": "text", "text": "x", "cache_control": {"type": "ephemeral"}}


@pytest.fixture(scope="module")
def http():
    with httpx2.Client(trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def server():
    with ModelServer(lambda seen: Call("read", {"path": "a.py"})) as running:
        yield running


@pytest.fixture
def accepted_body(api, server):
    """The second request of a tool loop."""
    send(api, continued(OPENING, send(api, base_url=server.url)), base_url=server.url)
    return server.requests[-1].body


def setting(**fields):
    return lambda body: body.update(fields)


def schema(parameters):
    return lambda body: (
        body["tools"][0]
        .get("function", body["tools"][0])
        .update(input_schema=parameters, parameters=parameters)
    )


@pytest.mark.parametrize(
    ("api", "spoil", "complaint"),
    [
        ("anthropic", setting(temperature=0), "temperature"),
        ("anthropic", setting(top_k=1), "top_k"),
        ("anthropic", setting(tool_choice={"type": "any"}), "tool_choice"),
        ("anthropic", setting(thinking={"type": "disabled"}), "thinking cannot"),
        ("anthropic", lambda b: b["messages"].append({"role": "assistant", "content": "{"}), "prefill"),
        ("anthropic", setting(system="Another."), "different conversation"),
        ("anthropic", lambda b: b["tools"].pop(), "different conversation"),
        ("anthropic", lambda b: b["messages"][0]["content"].pop(), "different conversation"),
        ("anthropic", lambda b: b["messages"][1]["content"].pop(0), "different conversation"),
        ("anthropic", lambda b: b["messages"][1]["content"].pop(), "final block"),
        ("anthropic", lambda b: b["messages"][1]["content"][0].update(signature=""), "signature"),
        ("anthropic", lambda b: b["messages"][1].update(content=[]), "non-empty"),
        ("anthropic", lambda b: b["messages"][2].update(content="Go on."), "tool_result"),
        ("anthropic", lambda b: b["messages"][2]["content"].extend([MARKED] * 3), "cache_control"),
        ("anthropic", schema(closed_object(n={"type": "integer", "minimum": 1})), "minimum"),
        ("anthropic", schema(closed_object(n={"$ref": "#"})), "recursion"),
        ("anthropic", schema(closed_object(n={"type": "object"})), "additionalProperties"),
        ("anthropic", schema(closed_object(**{f"f{n}": {"anyOf": []} for n in range(17)})), "union"),
        ("openai", setting(top_p=1), "top_p"),
        ("openai", lambda b: b.pop("store"), "store"),
        ("openai", lambda b: b["input"].pop(), "No tool output"),
        ("openai", lambda b: b["input"].pop(1), "required 'reasoning'"),
        ("openai", lambda b: b.update(input=b["input"][:2]), "following item"),
        ("openai", lambda b: b["input"][1].pop("encrypted_content"), "not stored"),
        ("openai", schema(closed_object(n={"type": "integer"}) | {"required": []}), "required"),
        ("compatible", lambda b: b["messages"].pop(), "'tool' message"),
        ("compatible", lambda b: b["messages"][2].pop("tool_calls"), "must have content"),
        ("compatible", schema({"anyOf": []}), "root"),
    ],
)
def test_rejections(api, server, http, accepted_body, spoil, complaint):
    spoil(accepted_body)

    response = http.post(server.url + PATHS[api], json=accepted_body, headers=KEY)

    assert response.status_code == 400
    assert complaint in response.json()["error"]["message"]
    assert complaint in server.rejections[-1]


def test_only_the_hosted_apis_need_a_key(api, server, http, accepted_body):
    response = http.post(server.url + PATHS[api], json=accepted_body | {"stream": False})

    assert response.status_code == (200 if api == "compatible" else 401)


def test_chat_completions_can_be_streamed(serve):
    serve(Say("Hello"))

    with openai.OpenAI() as client:
        messages = [{"role": "user", "content": "Hi"}]
        chunks = list(client.chat.completions.create(model="m", messages=messages, stream=True))

    assert [(c.choices[0].delta.content, c.choices[0].finish_reason) for c in chunks] == [
        ("Hello", None),
        (None, "stop"),
    ]


def test_requests_are_served_side_by_side(http):
    everyone = threading.Barrier(12, timeout=60)
    body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}

    with ModelServer(lambda seen: Say(str(everyone.wait()))) as server, ThreadPoolExecutor(12) as pool:
        url = server.url + PATHS["compatible"]
        statuses = list(pool.map(lambda _: http.post(url, json=body, timeout=90).status_code, range(12)))

    assert statuses == [200] * 12


def test_a_broken_script_fails_the_test_that_wrote_it(http):
    body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}

    with pytest.raises(ZeroDivisionError), ModelServer(lambda seen: 1 / 0) as server:
        http.post(server.url + PATHS["compatible"], json=body)

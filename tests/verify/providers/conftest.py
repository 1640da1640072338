import os
from contextlib import ExitStack

import pytest

from support.model_server import ModelServer


@pytest.fixture(autouse=True)
def only_dummy_credentials(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    # Each new client would load this bundle, at 50 ms a time, and no test speaks TLS.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-anthropic-key")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-openai-key")


@pytest.fixture(params=["anthropic", "openai", "compatible"])
def api(request):
    return request.param


@pytest.fixture
def serve(monkeypatch):
    """Starts a server that gives these answers, one per turn, and points the providers at it."""
    with ExitStack() as stack:

        def start(*answers, **options):
            server = stack.enter_context(ModelServer(lambda seen: answers[seen.turn], **options))
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture
def route(httpx2_mock):
    return httpx2_mock.post(host="127.0.0.1", port=9)

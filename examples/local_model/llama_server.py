"""llama.cpp's server, on a free loopback port for the length of a `with` block."""

import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

HOST = "127.0.0.1"
CONTEXT_TOKENS = 8192
START_TIMEOUT = 120


def find_program() -> str:
    named = os.environ.get("LLAMA_SERVER") or "llama-server"
    if program := shutil.which(named):
        return program
    raise SystemExit(
        f"{named} was not found. Install llama.cpp (`brew install llama.cpp`, or "
        "`conda install -c conda-forge llama.cpp`), or set LLAMA_SERVER to the program's path."
    )


@contextmanager
def serving(program: str, model: Path, log: Path, threads: int | None) -> Iterator[str]:
    """Yields the base URL of the server's Chat Completions API."""
    port = _free_port()
    url = f"http://{HOST}:{port}/v1"
    command = [program, "--model", str(model), "--alias", "local", "--host", HOST, "--port", str(port)]
    command += ["--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1", "--offline", "--no-webui", "--metrics"]
    if threads:
        command += ["--threads", str(threads), "--threads-batch", str(threads)]
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + START_TIMEOUT
        while _get(url, "/health") is None:
            if server.poll() is not None or time.monotonic() > deadline:
                last_lines = log.read_text(errors="replace").splitlines()[-10:]
                raise SystemExit("\n".join(["llama-server did not start. Its log ends:", *last_lines]))
            time.sleep(0.2)
        yield url
    finally:
        server.kill()
        server.wait()


def tokens_generated(url: str) -> int:
    counter = re.search(r"^llamacpp:tokens_predicted_total (\S+)", _get(url, "/metrics") or "", re.M)
    return int(float(counter[1])) if counter else 0


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _get(url: str, path: str) -> str | None:
    connection = HTTPConnection(HOST, urlsplit(url).port, timeout=30)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read().decode() if response.status == 200 else None
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()

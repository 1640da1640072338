"""Ask Codex whether it will run our hooks."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import polydeukes
from pdks_core.text import one_line
from polydeukes.children import running
from polydeukes.diagnosis import Diagnosis
from polydeukes.hosts.base_adapter import Adapter

SECONDS = 15
_OLDEST_TRIED = (0, 177)
_UPDATE = "Update Codex to {}.{} or later.".format(*_OLDEST_TRIED)


def check_approval(adapter: Adapter, root: Path, expected: int) -> Diagnosis:
    program = shutil.which("codex")
    if program is None:
        return Diagnosis(
            "warn", "codex is not on PATH, so it was not asked.", "Install Codex, if you use it."
        )
    try:
        agent, listing = _ask(program, root)
        return _judge(adapter, agent, listing, expected)
    except (OSError, LookupError, TypeError, AttributeError):
        silent = f"`codex app-server` did not list its hooks within {SECONDS} s."
        return Diagnosis("warn", silent, f"{_UPDATE} Or look at /hooks in Codex.")


def _judge(adapter: Adapter, agent: str, listing: Any, expected: int) -> Diagnosis:
    ours = [hook for hook in listing["hooks"] if adapter.is_our_command(hook.get("command"))]
    if len(ours) < expected:
        said = " ".join(map(str, [*listing.get("errors", ()), *listing.get("warnings", ())]))
        detail = f"Codex loads {len(ours)} of our {expected} hooks. {one_line(said, 400)}"
        return Diagnosis("fail", detail.strip(), adapter.next_steps[0])
    if waiting := [hook for hook in ours if hook["trustStatus"] != "trusted"]:
        states = " or ".join(sorted({hook["trustStatus"] for hook in waiting}))
        detail = f"Codex skips {len(waiting)} of our {expected} hooks as {states}."
        return Diagnosis("fail", detail, adapter.next_steps[0])
    if not all(hook["enabled"] for hook in ours):
        return Diagnosis("fail", "Some of our hooks are disabled in Codex.", "Enable them with /hooks.")
    version = re.search(r"/(\d+)\.(\d+)", agent)
    if version and (int(version[1]), int(version[2])) < _OLDEST_TRIED:
        old = f"Codex {version[1]}.{version[2]} is old, and may run calls in code mode without hooks."
        return Diagnosis("warn", old, _UPDATE)
    return Diagnosis("ok", f"Codex has approved all {expected} hooks")


def _ask(program: str, root: Path) -> tuple[str, Any]:
    """Return the client's user agent, which holds its version, and its list of hooks."""
    client = {"name": "pdks", "version": polydeukes.__version__}
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(root)]}},
    )
    answers = {}
    with running([program, "app-server"], root, SECONDS, quiet=True) as server:
        assert server.stdin
        assert server.stdout
        server.stdin.write("".join(f"{json.dumps(request)}\n" for request in requests).encode())
        for line in server.stdout:
            with suppress(ValueError):
                message = json.loads(line)
                answers[message.get("id")] = message
            if 2 in answers:
                break
    return answers[1]["result"].get("userAgent", ""), answers[2]["result"]["data"][0]

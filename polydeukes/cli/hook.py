"""Run `pdks hook HOST`. Hosts let a call through when its hook fails, so every failure becomes a block."""

from __future__ import annotations

import json
import os
import sys

from pdks_core.errors import PdksError
from polydeukes.hooks import deadline
from polydeukes.hosts.event import BEFORE, SCOPE_VARIABLE, HookReply, PayloadError
from polydeukes.hosts.registry import HOSTS, sender_of
from polydeukes.stdin import read_stdin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


_LARGEST_PAYLOAD = 100_000_000
_SECONDS_TO_LOG = 3


def run(words: list[str]) -> int:
    if words == ["--help"]:
        print(_usage())
        return 0
    if len(words) != 1 or words[0] not in HOSTS:
        raise PdksError(_usage())
    host, event_name, reply = HOSTS[words[0]], "", HookReply()
    payload: dict[str, Any] = {}
    try:
        deadline.start()
        payload = _payload()
        sender = sender_of(payload, host.name, os.environ)
        if sender != host.name:
            if HOSTS[sender].has_own_hook(payload):
                return 0
            host = HOSTS[sender]
        event = host.read(payload)
        # The commands that gates run must not inherit it.
        event_name, event.scope = event.name, os.environ.pop(SCOPE_VARIABLE, "")
        from polydeukes.hooks.dispatch import handle

        handle(host, event, reply)
    except (Exception, deadline.OverdueError) as error:
        from polydeukes.failures import explain

        if event_name in ("", BEFORE):
            reply.blocks.append(f"Polydeukes could not judge this step, so it is blocked: {explain(error)}")
            reply.blocks.append("If it happens again, ask the user to run `pdks doctor`.")
            _log_failure(payload)
        else:
            reply.notices.append(f"Polydeukes could not finish its {event_name} hook: {explain(error)}")
    finally:
        deadline.stop()
    code, out, err = host.answer(event_name, reply)
    sys.stdout.write(out)
    sys.stderr.write(err)
    return code


def _usage() -> str:
    return (
        f"usage: pdks hook {'|'.join(HOSTS)}\n\n"
        "Answer the host's event on stdin. `pdks adapter HOST init` registers it."
    )


def _log_failure(payload: dict[str, Any]) -> None:
    """Log the block if that is possible.

    Whatever kept the step from being judged may strike again here, and the block must still go out.
    """
    from contextlib import suppress

    deadline.start(_SECONDS_TO_LOG)
    with suppress(Exception, deadline.OverdueError):
        from polydeukes.hooks.unjudged import log_unjudged

        log_unjudged(payload)


def _payload() -> dict[str, Any]:
    data = read_stdin(_LARGEST_PAYLOAD)
    if len(data) > _LARGEST_PAYLOAD:
        raise PayloadError("The host's payload is over 100 MB.", "Make the change in smaller steps.")
    try:
        payload = json.loads(data.decode(json.detect_encoding(data), "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise PayloadError("The host's payload is not a JSON object.")
    return payload

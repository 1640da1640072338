"""Hold back the advice that comes before a tool, for a host that can show it only with the result."""

from __future__ import annotations

import os

from pdks_core.state import load_json, save_json
from polydeukes.hosts.event import AFTER, BEFORE, FAILED
from polydeukes.project.open_calls import call_id_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hosts.event import HookEvent, HookReply
    from polydeukes.project.places import Project


def carry_advice(project: Project, event: HookEvent, reply: HookReply) -> None:
    """Move the advice from the reply before a call to the reply after it."""
    name = f"{call_id_of(event)}.advice"
    if event.name == BEFORE and reply.context and not reply.blocks:
        save_json(os.path.join(project.shared_folder("open"), name), {"advice": reply.context})
        reply.context = []
    elif event.name in (AFTER, FAILED) and (held := load_json(path := f"{project.shared}/open/{name}")):
        os.unlink(path)
        reply.context[:0] = held["advice"]

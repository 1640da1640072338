"""Hand a step to the person, or refuse it where the host cannot prompt, and keep track of their answer."""

from __future__ import annotations

import os

from pdks_core.state import load_json, save_json
from pdks_covenant.rulings import ASKED, NOBODY_TO_ASK, WITNESSED, Judgment
from polydeukes.project.open_calls import call_id_of
from polydeukes.project.places import name_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall
    from polydeukes.hosts.base import Host
    from polydeukes.hosts.event import HookEvent, HookReply
    from polydeukes.project.places import Project

_SUFFIX = ".asked"
_FOR_THE_AGENT = (
    "This step was put to the user for approval. If it did not run, they refused it or nobody was there: "
    "do not reach the same end another way, and tell the user."
)


def take_asks(call: HookCall, judgment: Judgment) -> None:
    """Move the judgment's asks to the reply. They are logged only once it is known that nothing blocks."""
    asked = [ruling for ruling in judgment.rulings if ruling.outcome == ASKED]
    judgment.rulings = [ruling for ruling in judgment.rulings if ruling.outcome != ASKED]
    call.asked += asked
    call.reply.asks += [ruling.headline for ruling in asked]


def refuse_if_nobody_answers(host: Host, event: HookEvent, reply: HookReply) -> None:
    """Turn the reply's asks into blocks, unless the host will put them to a person."""
    if reply.asks and not host.can_ask(event):
        reply.blocks += [*reply.asks, NOBODY_TO_ASK]
        reply.asks.clear()


def note_asks(calls: list[HookCall]) -> None:
    """Log what the person is about to be asked, and keep it until the step has run."""
    from pdks_covenant import reporting

    for call in (call for call in calls if call.asked and not call.reply.blocks):
        call.log(reporting.rows(Judgment(call.asked)))
        call.project.shared_folder("open")
        save_json(_path(call), {"asks": [[ruling.label, ruling.subject] for ruling in call.asked]})
        call.reply.context.append(_FOR_THE_AGENT)


def note_approval(call: HookCall) -> None:
    """After a step, log the person's yes. No host reports it, but without one the step would not have run."""
    if os.access(path := _path(call), os.F_OK):
        call.approved = _asks_in(path)
        os.unlink(path)
        call.log((WITNESSED, *ask) for ask in sorted(call.approved))


def approvals_of_running_call(project: Project, event: HookEvent) -> set[tuple[str, str]]:
    """Return what the person has approved for a call that is under way, in any project of the repository."""
    folder, start = project.shared_folder("open"), f"{call_id_of(event)}."
    names = (name for name in os.listdir(folder) if name.startswith(start) and name.endswith(_SUFFIX))
    return {ask for name in names for ask in _asks_in(os.path.join(folder, name))}


def _asks_in(path: str) -> set[tuple[str, str]]:
    return {(label, subject) for label, subject in load_json(path).get("asks", ())}


def _path(call: HookCall) -> str:
    return f"{call.project.shared}/open/{call_id_of(call.event)}.{name_for(call.project.root)}{_SUFFIX}"

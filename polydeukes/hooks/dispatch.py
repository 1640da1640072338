"""Take a host's event to its handler, and from there to each project that it concerns."""

from __future__ import annotations

import os

from pdks_core.telemetry import timestamp
from polydeukes.hooks import relevance
from polydeukes.hooks.call import HookCall
from polydeukes.hosts import event as events
from polydeukes.hosts.base import PROJECT_VARIABLE
from polydeukes.hosts.registry import HOSTS
from polydeukes.hosts.tools import ToolAction
from polydeukes.project.places import Project, projects_above, projects_around, upwards

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from polydeukes.hosts.base import Host
    from polydeukes.hosts.event import HookEvent, HookReply


def handle(host: Host, event: HookEvent, reply: HookReply) -> None:
    """Fill in the reply to one event."""
    if event.scope or event.name in (events.START, events.PROMPT):
        from polydeukes.hooks.scopes import is_left_to_another

        if is_left_to_another(event):
            return
    delivery = _Delivery(host, event, reply)
    _HANDLERS.get(event.name, _unknown_event)(delivery)
    if reply.asks:
        from polydeukes.hooks.asking import note_asks, refuse_if_nobody_answers

        refuse_if_nobody_answers(host, event, reply)
        note_asks(delivery.calls)
    if delivery.calls and not host.advises_before_a_tool:
        from polydeukes.hooks.held_advice import carry_advice

        carry_advice(delivery.calls[0].project, event, reply)
    if any(call.met_the_override for call in delivery.calls):
        from polydeukes.hooks.overrides import settle_overrides

        settle_overrides(delivery.calls)


class _Delivery:
    """One event on its way to the projects, with a `HookCall` for each."""

    def __init__(self, host: Host, event: HookEvent, reply: HookReply) -> None:
        self.host, self.event, self.reply = host, event, reply
        self.action = ToolAction(event)
        self.calls: list[HookCall] = []

    def find_calls(self, edited: Sequence[str] = ()) -> list[HookCall]:
        """Make a call for each project around the agent, the host's first folder and the edited files."""
        event, projects = self.event, self._projects(edited)
        home = [it.root for it in projects_above(event.cwd)] if len(projects) > 1 and event.cwd else []
        for project in projects:
            call = HookCall(self.host, event, self.action, project, self.reply)
            call.is_at_home = project.root in home or not home
            self.calls.append(call)
        return self.calls

    def _projects(self, edited: Sequence[str]) -> list[Project]:
        event = self.event
        started = os.environ.get(PROJECT_VARIABLE) or event.text("workspace_root") or os.getcwd()
        folders = [event.cwd or started, started, *map(os.path.dirname, edited)]
        if found := projects_around(folders):
            return found
        # The config may have gone in this session, by a script or with a switch to an old branch.
        places = dict.fromkeys(place for folder in folders for place in upwards(os.path.realpath(folder)))
        return [it for it in map(Project, places) if os.access(it.pinned_policy(event.session), os.F_OK)]


def _noted(calls: list[HookCall]) -> Iterator[HookCall]:
    """Yield the calls that are not doctor's, and note in each project that the host has called."""
    for call in calls:
        if call.is_recorded:
            call.project.note_call(call.host.name)
            yield call


def _before_tool(delivery: _Delivery) -> None:
    action, event = delivery.action, delivery.event
    if not event.tool:
        raise events.PayloadError("The host's payload names no tool.", "Run `pdks doctor`.")
    if not (action.is_edit or action.is_opaque):
        _before_read(delivery)
        return
    from polydeukes.hooks import pre_tool

    if calls := delivery.find_calls(action.paths()):
        in_other_worktrees = pre_tool.check_calls(calls)
        delivery.calls = [*_noted(calls), *in_other_worktrees]
    elif not event.scope:
        pre_tool.check_without_project(action, event, delivery.reply)


def _before_read(delivery: _Delivery) -> None:
    """Check a call that changes no file, in the projects that have something to say about it.

    A config beside the file that is read does not count: looking at a stranger's clone must run nothing.
    """
    if calls := list(filter(relevance.concerns_a_read, delivery.find_calls())):
        from polydeukes.hooks import pre_tool

        pre_tool.check_reads(calls)


def _after_tool(delivery: _Delivery) -> None:
    from polydeukes.hooks.asking import note_approval
    from polydeukes.hooks.recording import record_call

    action = delivery.action
    for call in _noted(delivery.find_calls(() if delivery.event.has_failed else action.paths())):
        note_approval(call)
        if action.is_opaque or action.is_edit:
            from polydeukes.hooks.post_tool import check_effects

            check_effects(call)
        record_call(call)
        if relevance.has_gates_after_tool(call):
            from polydeukes.hooks.gates import answering, tool_events

            answering.apply_gates(call, tool_events.after_tool)


def _session_start(delivery: _Delivery) -> None:
    from polydeukes.hooks.clearing import clear_old_files
    from polydeukes.hooks.gates import session_events
    from polydeukes.hooks.starting import prepare_agent

    for call in _noted(delivery.find_calls()):
        if relevance.load_gates(call, warns=True):
            session_events.at_start(call)
            prepare_agent(call)
        clear_old_files(call.project)


def _prompt(delivery: _Delivery) -> None:
    from polydeukes.hooks.turns import begin_turn

    calls = delivery.find_calls()
    begins_turn = not delivery.event.agent_id and delivery.host.is_a_prompt(delivery.event.text("prompt"))
    if begins_turn:
        begin_turn(calls)
    for call in _noted(calls):
        if relevance.has_session_gates(call, warns=True):
            from polydeukes.hooks.gates import session_events

            session_events.at_prompt(call)
        if begins_turn and not call.reply.blocks:
            # Its text is not stored. It only marks where one run of steps ends and the next begins.
            call.history.record("prompt", timestamp(call.now_ms))


def _stop(delivery: _Delivery) -> None:
    from polydeukes.hooks.turns import report_at_stop

    calls = delivery.find_calls()
    for call in _noted(calls):
        if relevance.has_session_gates(call, warns=True):
            from polydeukes.hooks.gates import session_events

            session_events.at_stop(call)
    if not delivery.reply.blocks:
        report_at_stop(calls)


def _subagent_start(delivery: _Delivery) -> None:
    for call in _noted(delivery.find_calls()):
        if relevance.has_session_gates(call):
            from polydeukes.hooks.gates import session_events

            session_events.at_subagent_start(call)
        if not call.reply.blocks:
            call.history.record("started", timestamp(call.now_ms))


def _subagent_stop(delivery: _Delivery) -> None:
    for call in _noted(delivery.find_calls()):
        if relevance.has_session_gates(call):
            from polydeukes.hooks.gates import session_events

            session_events.at_subagent_stop(call)
        if not call.reply.blocks:
            call.history.record("ended", timestamp(call.now_ms))


def _config_change(delivery: _Delivery) -> None:
    for call in _noted(delivery.find_calls()):
        path, root = call.event.text("file_path"), "" if call.event.scope else call.project.root
        if any(host.switches_hooks_off(path, root) for host in HOSTS.values()):
            call.reply.blocks.append(
                "This would switch the Polydeukes hooks off. It takes effect in a new session."
            )


def _unknown_event(delivery: _Delivery) -> None:
    delivery.calls = list(_noted(delivery.find_calls()))


_HANDLERS: dict[str, Callable[[_Delivery], None]] = {
    events.BEFORE: _before_tool,
    events.AFTER: _after_tool,
    events.FAILED: _after_tool,
    events.START: _session_start,
    events.PROMPT: _prompt,
    events.STOP: _stop,
    events.SUBAGENT_START: _subagent_start,
    events.SUBAGENT_STOP: _subagent_stop,
    events.CONFIG_CHANGE: _config_change,
}

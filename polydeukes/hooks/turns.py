"""Begin and end a turn, which runs from the person's message to the agent's stop."""

from __future__ import annotations

from pdks_core.errors import PdksError
from polydeukes.config.discovery import NAMES, has_config
from polydeukes.project.open_calls import end_interrupted_calls
from polydeukes.protected.watch import watched_elsewhere

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall


def begin_turn(calls: list[HookCall]) -> None:
    """Let go of what was held, also in the repository's projects that do not hear of the message."""
    roots = [call.project.root for call in calls]
    for call in calls:
        for other in _calls_elsewhere(call, roots):
            end_interrupted_calls(other.project, other.event.session)
            other.watch.end()
        _begin_in_project(call)


def _begin_in_project(call: HookCall) -> None:
    if end_interrupted_calls(call.project, call.event.session) and call.watch.has_changes():
        from polydeukes.hooks.protected_changes import report_interrupted

        report_interrupted(call)
    if has_config(call.project.config_root):
        call.unpin_policy()
    else:
        call.reply.notices.append(f"There is no {NAMES[0]} here, so the rules that it last had still apply.")
    try:
        call.watch.begin_turn(call.full_policy)
    except PdksError:
        call.watch.end()
    else:
        call.pin_policy()


def report_at_stop(calls: list[HookCall]) -> None:
    """Tell the person of all that stays out of the agent's commits."""
    roots = [call.project.root for call in calls]
    for call in calls:
        for each in (call, *_calls_elsewhere(call, roots)):
            _report_in_project(each)


def _calls_elsewhere(call: HookCall, roots: list[str]) -> list[HookCall]:
    """Return one for each further project that the session watches, and add their roots to `roots`."""
    found = [it for it in watched_elsewhere(call.project, call.event.session) if it.root not in roots]
    roots += [project.root for project in found]
    return [call.in_project(project) for project in found]


def _report_in_project(call: HookCall) -> None:
    end_interrupted_calls(call.project, call.event.session)
    if call.watch.has_changes() or call.watch.state.get("held"):
        from polydeukes.hooks.protected_changes import report_held

        report_held(call)
    if call.watch.state and any(rule.blocks for rule in call.policy.rules):
        from polydeukes.hooks.agent_commit import report_broken_rules

        report_broken_rules(call)

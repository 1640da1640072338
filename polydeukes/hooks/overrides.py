"""End a hook call that met a block: record it, and say how a person can override it."""

from __future__ import annotations

from pdks_covenant.rules.values import as_text
from pdks_covenant.witness import PROTECTION, targets_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.witness import Target
    from polydeukes.hooks.call import HookCall

_MOST_NAMED = 5


def settle_overrides(calls: list[HookCall]) -> None:
    """Note what was blocked and overridden in these calls, and say how a block can be lifted."""
    for call in (call for call in calls if call.met_the_override and call.is_recorded):
        override = call.override
        if override.refused and call.reply.blocks:
            targets = {target for ruling in override.refused for target in targets_of(ruling)}
            turn = len(call.history.user_messages())
            call.overrides.note_block(targets, override.bare_tokens, turn, is_stop=call.event.is_stop)
            call.reply.blocks += filter(None, [_how_to_allow(call, targets)])
        elif override.lifted and not call.reply.blocks:
            call.overrides.note_allowed(
                {target for ruling in override.lifted for target in targets_of(ruling)}
            )


def _how_to_allow(call: HookCall, targets: set[Target]) -> str | None:
    witness = call.policy.witness
    if witness is None or not call.host.human_mark:
        return call.override.why_shut()
    token, minutes = witness["token"].strip(), as_text(witness["ttlMinutes"])
    names = sorted({path if rule == PROTECTION else rule for rule, path in targets})
    named = f" (or `{token}: {', '.join(names)}`)" if len(names) <= _MOST_NAMED else ""
    how = f"by sending `{token}`{named} as the first line of a message"
    return (
        f"If the block is wrong, a person can open this for {minutes} minutes, {how}{call.override.expiry()}."
    )

"""Hand a step to the person, or refuse it where the host cannot prompt."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hosts.base import Host
    from polydeukes.hosts.event import HookEvent, HookReply


def refuse_if_nobody_answers(host: Host, event: HookEvent, reply: HookReply) -> None:
    """Turn the reply's asks into blocks, unless the host will put them to a person."""
    if reply.asks and not host.can_ask(event):
        reply.blocks += reply.asks
        reply.blocks.append(
            f"This step needs a person's approval, and {host.name} cannot ask for it here, so it is blocked. "
            "Tell the user, who can take the step themselves."
        )
        reply.asks.clear()

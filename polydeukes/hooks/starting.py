"""Give a starting agent what the project remembers. A start neither fails nor waits long for that."""

from __future__ import annotations

import os

from polydeukes.hooks import deadline
from polydeukes.hooks.relevance import has_lessons

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall

_SECONDS_FOR_THE_LEDGER = 3


def prepare_agent(call: HookCall) -> None:
    for step, what in ((_brief, "ledger"), (_prepare_lessons, "lessons")):
        try:
            step(call)
        except (Exception, deadline.OverdueError) as error:
            call.reply.notices.append(
                f"Polydeukes could not read the project's {what} for the agent: {error}"
            )


def _brief(call: HookCall) -> None:
    if call.is_at_home and call.project.common_dir and os.path.isfile(call.project.ledger):
        from polydeukes.hooks.briefing import briefing

        if text := deadline.within(_SECONDS_FOR_THE_LEDGER, lambda: briefing(call.project)):
            call.reply.context.append(text)


def _prepare_lessons(call: HookCall) -> None:
    if has_lessons(call):
        from polydeukes.hooks.lessons import prepare_lessons

        prepare_lessons(call)

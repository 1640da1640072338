"""Answer `/pdks dismiss ID reason`, written as the first lines of a maintainer's comment."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pdks_core.digest import digest
from pdks_core.redaction import Redactor
from pdks_core.text import one_line, well_formed
from pdks_verify.verdict import Dismissal
from polydeukes.forges.comment_state import CommentState
from polydeukes.forges.forge import Comment, Forge

_COMMAND = re.compile(r"/pdks\s+dismiss\b\s*`?([^\s`:,]*)`?[:,]?(.*)", re.IGNORECASE)
_LONGEST_REASON = 500


@dataclass(frozen=True)
class Order:
    """One `/pdks dismiss` in a comment."""

    comment: Comment
    finding: str
    why: str


@dataclass(frozen=True)
class Answers:
    """The dismissals that were granted, and why others were refused."""

    by_entry: dict[str, Dismissal | None]
    """Under the id that each has in every ledger."""
    refusals: list[str]
    """Of the orders that are new, why they were not followed."""

    @property
    def granted(self) -> dict[str, Dismissal]:
        return {entry: dismissal for entry, dismissal in self.by_entry.items() if dismissal}


def answer_orders(forge: Forge, comments: Iterable[Comment], state: CommentState) -> Answers:
    """Grant or refuse each order.

    An order means the code that was last published. Once answered, it never comes to mean later code.
    """
    answers, refusals = dict(state.answers), []
    for order in (order for comment in comments for order in orders_in(comment)):
        comment = order.comment
        entry = f"D-{digest(forge.name, comment.is_inline, comment.id, order.finding, bool(order.why))[:12]}"
        # A stranger's order is not remembered, so that strangers cannot fill the stored state.
        if entry in answers or comment.is_by_bot or not forge.may_dismiss(comment):
            continue
        published = state.findings.get(order.finding)
        if published and order.why:
            said = {"why": Redactor(os.environ)(order.why), "by": comment.author}
            answers[entry] = published.dismissal.model_copy(update=said)
        else:
            answers[entry] = None
            lack = "a reason" if published else "the id of a published finding"
            refusals.append(f"A dismissal by {comment.author} lacks {lack}, and was not recorded.")
    return Answers(answers, refusals)


def orders_in(comment: Comment) -> Iterator[Order]:
    """Yield the orders at the top of a comment. The last one's reason may run on.

    Further down, an order could be a quote, or code.
    """
    lines = well_formed(comment.body).strip().splitlines()
    for number, line in enumerate(lines, 1):
        found = _COMMAND.fullmatch(line.rstrip())
        if not found:
            return
        rest = [] if number < len(lines) and _COMMAND.match(lines[number]) else lines[number:]
        finding = f"F-{found[1].lower().removeprefix('f-')}" if found[1] else ""
        yield Order(comment, one_line(finding, 20), one_line(" ".join((found[2], *rest)), _LONGEST_REASON))

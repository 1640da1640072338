"""Store what one publication leaves for the next, hidden in the first line of our own comments."""

import base64
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import ValidationError

from pdks_core.errors import PdksError
from pdks_verify.verdict import Dismissal, VerdictModel
from polydeukes.forges.forge import Comment

FORMAT = 1
LARGEST = 24_000
_LARGEST_UNPACKED = 2_000_000
_SUMMARY = re.compile(r"<!-- pdks:summary (\d+) ([\w+/=]*) -->")
_FINDING = re.compile(r"<!-- pdks:finding (F-[0-9a-f]{8})( closed)? -->")

Resolution = Literal["open", "fixed", "gone"]


class Published(VerdictModel):
    """What is remembered of one published finding."""

    dismissal: Dismissal
    """What dismissing it would record, but for the reason and the person."""
    proof: str = ""
    failing: tuple[str, ...] = ()
    """A check's tests, or a covenant and its file. Empty for a check as a whole."""
    fate: Resolution = "open"


class CommentState(VerdictModel):
    """What our summary comment remembers: the last run, its findings and the answered dismissals."""

    head: str = ""
    run: str = ""
    is_forgeable: bool = False
    findings: dict[str, Published] = {}
    answers: dict[str, Dismissal | None] = {}
    """To each `/pdks dismiss`: what it dismissed, as that stood then, or None if it was refused."""


@dataclass(frozen=True)
class Thread:
    """Our comment on one finding."""

    comment: Comment
    is_closed: bool

    @property
    def text(self) -> str:
        return self.comment.body.partition("\n")[2].strip("\r\n")


@dataclass(frozen=True)
class PublishedComments:
    """The comments that we have on the pull request already."""

    summary: Comment | None
    state: CommentState
    threads: dict[str, Thread]


def read_published(comments: Iterable[Comment], account: str) -> PublishedComments:
    summary, state, threads = None, CommentState(), dict[str, Thread]()
    for comment in (comment for comment in comments if comment.author == account):
        if (found := _SUMMARY.match(comment.body)) and summary is None and not comment.is_inline:
            summary, state = comment, _unpacked(int(found[1]), found[2])
        elif found := _FINDING.match(comment.body):
            threads.setdefault(found[1], Thread(comment, is_closed=bool(found[2])))
    return PublishedComments(summary, state, threads)


def is_ours(body: str) -> bool:
    return body.startswith("<!-- pdks:")


def finding_mark(finding: str, *, is_closed: bool = False) -> str:
    return f"<!-- pdks:finding {finding}{' closed' if is_closed else ''} -->"


def summary_mark(state: CommentState) -> str:
    """Return the state as a hidden comment.

    Where it would not fit, the last findings are forgotten, and after them the oldest answers.
    """
    while True:
        data = zlib.compress(state.model_dump_json(exclude_defaults=True).encode(), 9)
        if len(packed := base64.b64encode(data).decode()) <= LARGEST:
            return f"<!-- pdks:summary {FORMAT} {packed} -->"
        findings, answers = list(state.findings.items()), list(state.answers.items())
        if len(findings) >= len(answers):
            state = state.model_copy(update={"findings": dict(findings[: len(findings) * 3 // 4])})
        else:
            state = state.model_copy(update={"answers": dict(answers[len(answers) // 4 + 1 :])})


def _unpacked(version: int, packed: str) -> CommentState:
    if version > FORMAT:
        raise PdksError("A newer pdks wrote the summary of this pull request.", "Upgrade pdks.")
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(packed), _LARGEST_UNPACKED)
        return CommentState.model_validate_json(data)
    except (ValueError, ValidationError, zlib.error):
        return CommentState()

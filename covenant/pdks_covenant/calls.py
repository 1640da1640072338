"""Define the judge's input: tool calls, and what is known of the session that makes them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from pdks_covenant.shell.findings import Analysis

SESSION, CHANGE_SET = "session", "change-set"
STAGED_WRITE, STAGED_DELETE = "staged-write", "staged-delete"


class FileEdit:
    """One file's change, with its text before and after."""

    def __init__(self, kind: str, path: str, pre: str | None = None, post: str | None = None) -> None:
        self.kind = kind
        """`create`, `modify` or `delete`."""
        self.path = path
        self.pre = pre
        self.post = post
        self.is_opaque = False
        """Its content is unknown or is not text, so only rules about its path can judge it."""
        self.counterpart: FileEdit | None = None
        """For each half of a rename: what the change would be, were the other half not there."""
        self.other_path: str | None = None
        self.line_numbers: dict[str, list[int]] | None = None
        """Where `pre` and `post` hold only a diff's own lines: the number that each has in its file."""

    @classmethod
    def opaque(cls, kind: str, path: str) -> FileEdit:
        change = cls(kind, path)
        change.is_opaque = True
        return change

    @classmethod
    def renamed(cls, deletion: FileEdit, creation: FileEdit) -> list[FileEdit]:
        """Express a rename as a deletion with no content and a modification."""
        gone, arrived = (
            cls("delete", deletion.path),
            cls("modify", creation.path, deletion.pre or "", creation.post),
        )
        gone.is_opaque = arrived.is_opaque = creation.is_opaque
        arrived.line_numbers = creation.line_numbers
        if creation.line_numbers is None:
            gone.counterpart, gone.other_path = deletion, creation.path
            arrived.counterpart, arrived.other_path = creation, deletion.path
        return [gone, arrived]

    def at(self, path: str, other_path: str | None) -> FileEdit:
        """Return a copy with these paths."""
        copy = FileEdit(self.kind, path, self.pre, self.post)
        copy.is_opaque, copy.line_numbers, copy.other_path = self.is_opaque, self.line_numbers, other_path
        if self.counterpart:
            copy.counterpart = self.counterpart.at(path, self.counterpart.other_path)
        return copy

    @property
    def is_whole(self) -> bool:
        return not self.is_opaque and self.line_numbers is None


class JudgedCall:
    """One tool call, with the edit that it makes if that is known."""

    def __init__(
        self,
        name: str,
        args: dict[str, Any],
        change: FileEdit | None = None,
        cwd: str | None = None,
        analysis: Analysis | None = None,
    ) -> None:
        self.name = name
        self.args = args
        self.change = change
        self.cwd = cwd
        self.analysis = analysis
        """What its shell line does, if the caller has already asked `judge.analyse_line`."""


class Tools:
    """The names of the tools that edit files or run shell lines."""

    def __init__(
        self,
        mutating: Sequence[str] = (STAGED_WRITE, STAGED_DELETE),
        shell: Sequence[str] = (),
        command_args: Sequence[str] = (),
        unparsed: Sequence[str] = (),
    ) -> None:
        self.mutating = mutating
        self.shell = shell
        self.command_args = command_args
        self.unparsed = unparsed
        """The shells whose language is not bash."""

    def line_of(self, name: object, args: object) -> str | None:
        if name not in self.shell or not isinstance(args, dict):
            return None
        lines = [args[key] for key in self.command_args if isinstance(args.get(key), str)]
        return "\n".join(lines) if lines else None

    def line_in_history(self, call: object) -> str | None:
        return self.line_of(call.get("name"), call.get("args")) if isinstance(call, dict) else None


class AgentSession:
    """An agent's messages and earlier calls.

    A host may subclass it, to read its journal only when a rule asks.
    """

    def __init__(
        self,
        messages: Sequence[Any] = (),
        calls: Sequence[Any] = (),
        evidence_path: str | None = None,
        sidecar: str | None = None,
    ) -> None:
        self._messages = messages
        self._calls = calls
        self.evidence_path = evidence_path
        self._sidecar = sidecar

    def user_messages(self) -> Sequence[Any]:
        """Return only what a person is known to have typed."""
        return self._messages

    def tool_calls(self) -> Sequence[Any]:
        return self._calls

    def sidecar(self) -> str | None:
        return self._sidecar

    def commands_in(self, line: str) -> list[str] | None:
        """Return the commands of an earlier call's line, where they are known without parsing it again."""
        return None

    def snapshot(self, now_ms: float) -> dict[str, Any]:
        calls = _numbered(self.tool_calls(), ("name", "args", "succeeded"))
        return {
            "observedAtMs": now_ms,
            "userMessages": _numbered(self.user_messages(), ("text", "timestampMs")),
            "toolCalls": [{**call, "args": call.get("args") or {}} for call in calls],
        }


class JudgeRequest:
    """The calls to judge, with who makes them and in which session."""

    def __init__(
        self,
        calls: Iterable[JudgedCall],
        *,
        tools: Tools | None = None,
        actor: dict[str, str] | None = None,
        session: AgentSession | None = None,
        changes: list[str] | None = None,
    ) -> None:
        self.calls = calls
        """Gone through once, so that a large diff need not be held whole."""
        self.tools = tools or Tools()
        self.actor = actor
        self.session = session
        self.changes = changes
        """Every changed path; given only for a change set."""

    @property
    def surface(self) -> str:
        return SESSION if self.changes is None else CHANGE_SET


def _numbered(records: Sequence[Any], keys: tuple[str, ...]) -> list[dict[str, Any]]:
    return [
        {"index": index, **{key: record[key] for key in keys if key in record}}
        for index, record in enumerate(records)
        if isinstance(record, dict)
    ]

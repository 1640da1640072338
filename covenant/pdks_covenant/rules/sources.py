"""The sources that a declaration can read: those of one call, and those of the whole run."""

from __future__ import annotations

import posixpath
from functools import cached_property

from pdks_covenant.patterns.searcher import Searcher, Texts
from pdks_covenant.rules.items import Items, Origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pdks_covenant.calls import FileEdit, JudgeRequest
    from pdks_covenant.rules.items import Item
    from pdks_covenant.workspace import Workspace

_MOST_LINES_COMPARED = 4000


def _one(source: str, value: Any, path: str | None = None, *, lasting: bool = False) -> Items | None:
    if value is None:
        return None
    origin = Origin(source, path, value if path else "")
    return Items([("0", value, origin, 0 if path else None)], lasting=lasting)


def _shared_start(old: list[str], new: list[str]) -> int:
    return next(
        (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]),
        min(len(old), len(new)),
    )


class RunSources:
    """The sources that all calls of one judgment share, each read once."""

    def __init__(self, request: JudgeRequest, workspace: Workspace, now_ms: float) -> None:
        self.request = request
        self.workspace = workspace
        self.now_ms = now_ms
        self.searcher = Searcher()
        self._read: dict[object, Items | None] = {}

    def source(self, name: str, kind: str) -> Items | None:
        if (name, kind) not in self._read:
            self._read[name, kind] = _one(name, self._value(kind), lasting=True)
        return self._read[name, kind]

    def file(self, name: str, path: str) -> Items | None:
        if (name, "file", path) not in self._read:
            self._read[name, "file", path] = _one(name, self.workspace.read(path), path, lasting=True)
        return self._read[name, "file", path]

    def _value(self, kind: str) -> Any:
        session = self.request.session
        if kind in ("changes", "actor"):
            return self.request.changes if kind == "changes" else self.request.actor
        if session is None:
            return None
        return session.sidecar() if kind == "sidecar" else session.snapshot(self.now_ms)


class CallSources:
    """The sources of one file change or command."""

    def __init__(
        self, run_sources: RunSources, change: FileEdit | None = None, line: str | None = None
    ) -> None:
        self.run_sources = run_sources
        self.change = change
        self.line = line
        self.subject = change.path if change else "-"
        self._read: dict[str, Items | None] = {}

    def source(self, name: str, binding: dict[str, Any] | None) -> Items | None:
        """Return the items of a source, or None if it is absent."""
        if binding is not None:
            return self._file(name, binding) if "file" in binding else self.run_sources.source(name, *binding)
        if name in ("changes", "actor"):
            return self.run_sources.source(name, name)
        if name not in self._read:
            self._read[name] = _one(
                name, self._value(name), self.subject if name in ("pre", "post") else None
            )
        return self._read[name]

    def is_new(self, item: Item) -> bool:
        return item[2].source == "post" and item[3] in self._new_lines

    def _value(self, name: str) -> Any:
        change = self.change
        if change is not None:
            values = {"target.path": change.path, "target.kind": change.kind, "pre": change.pre}
            return change.post if name == "post" else values.get(name)
        if name == "command" and self.line is not None:
            from pdks_covenant.shell.stdin_data import without_stdin_data

            return without_stdin_data(self.line)
        if name == "commands" and self.line is not None:
            from pdks_covenant.shell.analysis import commands_of

            analysis = commands_of(self.line)
            return [*analysis.spellings, *analysis.unread]
        return None

    def _file(self, name: str, binding: dict[str, Any]) -> Items | None:
        path = binding["file"]
        if "from" in binding:
            searcher = self.run_sources.searcher
            found = self.change and searcher.search(searcher.pattern(binding["from"]), Texts([self.subject]))
            if not found or found[0][3] is None:
                return None
            path = path.replace("$1", found[0][3])
        path = posixpath.normpath(path)
        change = self.change
        if change and change.path == path and (change.is_whole or change.kind == "delete"):
            return _one(name, change.post, path)
        if "from" in binding:
            return (
                None
                if path.startswith(("/", "../"))
                else _one(name, self.run_sources.workspace.read(path), path)
            )
        return self.run_sources.file(name, path)

    @cached_property
    def _new_lines(self) -> set[int]:
        from difflib import SequenceMatcher

        assert self.change is not None
        old, new = (self.change.pre or "").split("\n"), (self.change.post or "").split("\n")
        start = _shared_start(old, new)
        end = _shared_start(old[start:][::-1], new[start:][::-1])
        old, new = old[start : len(old) - end], new[start : len(new) - end]
        added = set(range(len(new)))
        if len(old) + len(new) <= _MOST_LINES_COMPARED:
            for _, first, size in SequenceMatcher(None, old, new).get_matching_blocks():
                added.difference_update(range(first, first + size))
        return {start + 1 + at for at in added}

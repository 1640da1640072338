"""Pair the functions and constants of head with those of base, also across a move to another file."""

from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher
from functools import cache, cached_property
from typing import TypeVar

from tree_sitter import Node

from pdks_core.change import Hunk
from pdks_core.git.objects import Tree
from pdks_core.languages import lines_of, text_of
from pdks_core.snapshot import Snapshot
from pdks_verify.differential.removals import files_by_removed_word
from pdks_verify.file_kinds import is_code
from pdks_verify.languages.javascript.differential.source_functions import (
    SourceFunction,
    constants_in,
    functions_in,
)
from pdks_verify.languages.javascript.packages import SUFFIXES

_T = TypeVar("_T")


class Twins:
    """Finds what base had for a function or a constant of head, in its own file or in one that lost it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._functions_in, self._constants_in = cache(functions_in), cache(constants_in)

    def of_function(self, key: str, new: SourceFunction) -> SourceFunction | None:
        if own := self._functions_in(self.snapshot.base, self.snapshot.base_path(new.path)).get(key):
            return own
        # Functions without a name have only their code to tell them by.
        left = self._left(self._functions_in, key, new.name)
        named = (it for it in left if new.name != "default" or it.code == new.code)
        return min(named, key=lambda it: _distance(it.node, new.node), default=None)

    def of_constant(self, path: str, name: str, new: Node) -> Node | None:
        if own := self._constants_in(self.snapshot.base, self.snapshot.base_path(path)).get(name):
            return own
        return min(
            self._left(self._constants_in, name, name), key=lambda it: _distance(it, new), default=None
        )

    def has_any(self, path: str) -> bool:
        """Return whether base had the file, or one of its functions."""
        if self.snapshot.base_path(path) in self.snapshot.base:
            return True
        functions = self._functions_in(self.snapshot.head, path) if self._removals else {}
        return any(self.of_function(key, it) for key, it in functions.items())

    def _left(self, read: Callable[[Tree, str], Mapping[str, _T]], key: str, name: str) -> Iterator[_T]:
        for old_path, new_path in self._removals.get(name.partition(".")[0], ()):
            old = read(self.snapshot.base, old_path)
            if key in old and key not in read(self.snapshot.head, new_path):
                yield old[key]

    @cached_property
    def _removals(self) -> dict[str, list[tuple[str, str]]]:
        return files_by_removed_word(self.snapshot, lambda it: it.endswith(SUFFIXES) and is_code(it))


def hunks_between(old: Node, new: Node) -> list[Hunk]:
    """Return the edits within a function that moved, of which the change's own hunks hold every line."""
    was, now = _bare_lines(old), _bare_lines(new)
    return [
        Hunk(lines_of(old).start + a, was[a:b], lines_of(new).start + c, now[c:d])
        for tag, a, b, c, d in SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
        if tag != "equal"
    ]


def _distance(old: Node, new: Node) -> int:
    return len(set(_bare_lines(old)) ^ set(_bare_lines(new)))


def _bare_lines(node: Node) -> tuple[str, ...]:
    return tuple(line.strip() for line in text_of(node).split("\n"))

"""One piece of Python whose behaviour a change may have altered, on base and on head."""

from dataclasses import dataclass

from pdks_core.snapshot import Snapshot
from pdks_verify.languages.python.analysis.modules import (
    Definition,
    Module,
    module_in,
)
from pdks_verify.languages.python.analysis.shapes import (
    shape_of,
)


@dataclass(frozen=True)
class Target:
    """A changed function or member, with its lines on both sides."""

    path: str
    symbol: str
    line: int
    lines: range
    """On head; empty for a member of a class that is no function, and for a class's own heading."""
    edited: frozenset[int]
    """The first lines of the statements that changed, or that use changed data."""
    old_lines: range = range(0)
    old_edited: frozenset[int] = frozenset()
    is_new: bool = False
    cause: tuple[str, int] | None = None
    """The changed data or import that it uses, where its own text is as it was."""
    old_bases: tuple[str, ...] = ()

    @property
    def owner(self) -> str:
        """Return the class that it is, or is a member of."""
        return self.symbol.rpartition(".")[0] or ("" if self.lines else self.symbol)


def sides_of(snapshot: Snapshot, path: str) -> tuple[Module, Module]:
    return module_in(snapshot.base, snapshot.base_path(path)), module_in(snapshot.head, path)


def twin_in(module: Module, definition: Definition) -> Definition | None:
    """Return the definition in this module that is most like the given one from the other side."""
    same = module.named(definition.qualified)
    if len(same) < 2:
        return next(iter(same), None)
    shape = shape_of(definition.node)
    return max(
        same,
        key=lambda it: (shape_of(it.node) == shape, it.decorators == definition.decorators),
        default=None,
    )

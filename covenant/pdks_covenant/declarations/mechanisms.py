"""List the mechanisms. One adds no behaviour: it bounds what a declaration may read and compare."""

from typing import NamedTuple

AXES = {
    **dict.fromkeys(("target.path", "target.kind", "pre", "post", "state"), "change"),
    **dict.fromkeys(("changes", "command", "commands"), "change"),
    "actor": "actor",
    "file": "world",
    "sidecar": "world",
    "transcript": "history",
}
BINDING_KINDS = ("file", "sidecar", "transcript")
FIXED_SOURCES = tuple(name for name in AXES if name not in BINDING_KINDS)
SHADOWABLE = ("target.kind", "commands")
"""Configs from the TypeScript Polydeukes may bind these names, and their binding wins."""


class Mechanism(NamedTuple):
    """What a declaration of one mechanism may read and how it may compare."""

    axes: str
    relations: str
    scopes: tuple[str, ...] = ()
    needs_witness: bool = False


_ANYTHING = ("change world actor history", "empty nonEmpty subset equal implies ordered unchanged")
MECHANISMS = {
    "added-only": Mechanism("change", "empty"),
    "one-way-marker": Mechanism("change", "subset"),
    "self-absolution-ban": Mechanism("change", "unchanged empty"),
    "naming": Mechanism("change", "empty nonEmpty", ("target.path",)),
    "forbidden-command": Mechanism("change", "empty", ("command", "commands")),
    "companion": Mechanism("change world", "implies"),
    "monotonic-order": Mechanism("change world", "ordered"),
    "controlled-vocabulary": Mechanism("change world", "subset"),
    "pairing": Mechanism("world", "equal subset"),
    "fingerprint-sync": Mechanism("world", "equal"),
    "producer-owned": Mechanism("actor", "empty nonEmpty"),
    "actor-scope": Mechanism("actor", "empty nonEmpty"),
    "precedent": Mechanism("history world", "nonEmpty"),
    "phase-order": Mechanism("history", "ordered"),
    "turn-locality": Mechanism("history", "nonEmpty"),
    "stated-ground": Mechanism("history", "nonEmpty"),
    "scoped-valve": Mechanism(*_ANYTHING, needs_witness=True),
    "custom": Mechanism(*_ANYTHING),
}

"""Work out what a declaration reads, from its text alone."""

from collections.abc import Iterator
from typing import Any

from pdks_covenant.declarations.mechanisms import AXES, BINDING_KINDS

Data = dict[str, Any]
HEADS = ("source", "union", "intersect", "onlyIn")
_CHANNELS = {
    "transcript": "transcript",
    "sidecar": "channel",
    "command": "command",
    "commands": "command",
    "actor": "actor",
    "changes": "changes",
}


def pipelines(declaration: Data) -> dict[str, list[Data]]:
    """Return the pipelines of the declaration's body and of its witness block."""
    return {**declaration["extract"], **declaration.get("witness", {}).get("extract", {})}


def steps(extract: dict[str, list[Data]]) -> Iterator[Data]:
    return (step for pipeline in extract.values() for step in pipeline)


def kind_of(name: str, declaration: Data) -> str:
    """Return a fixed source's own name, or else the kind of its binding."""
    binding = declaration.get("sources", {}).get(name)
    return next(kind for kind in BINDING_KINDS if kind in binding) if binding else name


def sources_read(declaration: Data) -> set[str]:
    return {
        kind_of(step["of"], declaration) for step in steps(pipelines(declaration)) if step["op"] == "source"
    }


def axes(declaration: Data) -> list[str]:
    found = {AXES[kind] for kind in sources_read(declaration) if kind in AXES}
    return [axis for axis in ("change", "actor", "world", "history") if axis in found]


def all_read(declaration: Data) -> set[str]:
    """Return the sources that the steps read, with the scope's source and every binding."""
    scope = [declaration["scope"]["source"]] if "scope" in declaration else []
    named = {kind_of(name, declaration) for name in (*scope, *declaration.get("sources", {}))}
    return sources_read(declaration) | named


def channels(declaration: Data) -> list[str]:
    """Return what the declaration reads that only one surface has."""
    read = all_read(declaration)
    return list(dict.fromkeys(channel for kind, channel in _CHANNELS.items() if kind in read))

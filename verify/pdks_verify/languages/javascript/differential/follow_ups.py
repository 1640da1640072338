"""Make the variations of a script that are too telling to leave to chance."""

from collections.abc import Sequence

from tree_sitter import Node

from pdks_core.languages import text_of, walk
from pdks_verify.languages.javascript.differential.steps import COUNTER, PAUSE, read_steps
from pdks_verify.languages.javascript.differential.syntax import arguments_of, edited, field


def with_named_argument(sources: Sequence[str]) -> list[str] | None:
    """Give the last call's first object a variable, which shows afterwards whether the call altered it."""
    *before, last = read_steps(sources)
    given = (it for call in last.calls[:1] for it in arguments_of(call) if it.type in ("object", "array"))
    node = next(given, None)
    if node is None or not last.is_expression or any("input" in it.uses | it.binds for it in (*before, last)):
        return None
    return [*sources[:-1], f"const input = {text_of(node)}", last.replacing(node, "input")]


def with_counted_handlers(sources: Sequence[str]) -> list[str] | None:
    """Count the calls of the callbacks that return nothing, in a script that waits for them.

    How often one that only computes is called, such as a comparison, is the code's own business.
    """
    steps = read_steps(sources)
    if PAUSE not in sources or any("calls" in it.uses | it.binds for it in steps):
        return None
    counted = []
    for step in steps:
        bodies = (field(it, "body") for call in step.calls for it in arguments_of(call))
        starts = [it.start_byte + 1 for it in bodies if it and _is_only_run(it)]
        counted.append(edited(step.source.encode(), [(at, at, " calls++;") for at in starts]))
    return [COUNTER, *counted] if counted != list(sources) else None


def _is_only_run(body: Node) -> bool:
    returns = any(it.type == "return_statement" and it.named_children for it in walk(body))
    return body.type == "statement_block" and not returns

"""Make smaller scripts from one that shows a difference."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.languages.javascript.differential.assertions import SEEN
from pdks_verify.languages.javascript.differential.steps import ScriptStep, read_steps
from pdks_verify.languages.javascript.differential.syntax import listed, parts_of, quoted, string_value

_MOST_CUTS = 12
_SHORT_TEXT = 24


def with_fewer_steps(sources: Sequence[str], index: int) -> Iterator[list[str]]:
    """Yield the script without steps that the one at `index`, which differs, may not need."""
    steps = read_steps(sources[: index + 1])
    kept = [it.source for it in steps]
    yield kept
    imported = {name for it in steps if it.module for name in it.binds}
    # What such a call sets up outlives its script, so the next one would only seem not to need it.
    set_ups = [it for it in steps if it.is_expression and it.uses <= imported and it.source.endswith("()")]
    yield [it.source for it in steps[:-1] if not it.is_expression or it in set_ups] + kept[-1:]
    for size in {len(kept) // 2, 1} - {0}:
        for at in range(0, len(kept), size):
            later = {name for it in steps[at + size :] for name in it.uses}
            if not any(it.module or it in set_ups or it.binds & later for it in steps[at : at + size]):
                yield [*kept[:at], *kept[at + size :]]
    yield from _inlined(steps)


def with_smaller_values(sources: Sequence[str]) -> Iterator[list[str]]:
    for index, step in enumerate(read_steps(sources)):
        for node in (*step.literals, *step.of_type("statement_block")):
            for text in _smaller(node):
                yield [*sources[:index], step.replacing(node, text), *sources[index + 1 :]]


def _inlined(steps: list[ScriptStep]) -> Iterator[list[str]]:
    """Yield the script with a variable's value in the place of its one use, or in place of the variable."""
    sources = [it.source for it in steps]
    for at, step in enumerate(steps):
        uses = [
            (index, node)
            for index in range(at + 1, len(steps))
            for node in steps[index].of_type("identifier")
            if text_of(node) in step.binds
        ]
        if step.value and not uses:
            yield [*sources[:at], text_of(step.value), *sources[at + 1 :]]
        elif step.value and len(uses) == 1 and SEEN not in step.binds:
            index, node = uses[0]
            is_loose = (
                not re.search("call|member|new|array|string", step.value.type)
                and node.parent
                and node.parent.type != "arguments"
            )
            user = steps[index].replacing(
                node, f"({text_of(step.value)})" if is_loose else text_of(step.value)
            )
            yield [*sources[:at], *sources[at + 1 : index], user, *sources[index + 1 :]]


def _smaller(node: Node) -> Iterator[str]:
    if text := string_value(node):
        # Whole words and lines go, so that what is left still reads like the input that it came from.
        pieces = re.findall(r".*\n|.+" if text.count("\n") > 3 else r"\w+|\W", text)
        yield from (quoted("".join(it)) for it in _without_some(pieces) if len("".join(it)) >= _SHORT_TEXT)
    elif node.type == "statement_block":
        yield from (
            "{ " + "; ".join(it) + " }"
            for it in _without_some([text_of(it).rstrip(";") for it in parts_of(node)])
        )
    elif node.type in ("array", "object"):
        yield from (listed(node, it) for it in _without_some(list(map(text_of, parts_of(node)))))


def _without_some(parts: list[str]) -> Iterator[list[str]]:
    for size in {len(parts) // 2, len(parts) // 4, 2, 1} - {0}:
        starts = range(0, len(parts), size)
        yield from ([*parts[:at], *parts[at + size :]] for at in starts if len(starts) <= 2 * _MOST_CUTS)

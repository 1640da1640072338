"""Run tests under the project's own runner, to learn the values that their tables and helpers supply."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError
from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.execution.checks import project_checks
from pdks_verify.execution.executor import Executor
from pdks_verify.file_kinds import is_test_module
from pdks_verify.languages.javascript.differential.steps import ScriptStep, read_steps
from pdks_verify.languages.javascript.differential.syntax import (
    MEMBERS,
    Edit,
    callee_of,
    edited,
    end_of,
    field,
    free_names,
    replacement,
)

_NOTE = TypeAdapter(tuple[int, list[str]])
_GLOBALS = frozenset(
    """Array ArrayBuffer BigInt Boolean Buffer DataView Date Error EvalError Float32Array Float64Array
    Function Infinity Int16Array Int32Array Int8Array Intl JSON Map Math NaN Number Object Promise Proxy
    RangeError ReferenceError Reflect RegExp Set String Symbol SyntaxError TextDecoder TextEncoder
    TypeError URIError URL URLSearchParams Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap
    WeakSet AbortController Blob FormData Headers Request Response ReadableStream arguments atob btoa
    clearTimeout console decodeURI decodeURIComponent encodeURI encodeURIComponent globalThis isFinite
    isNaN parseFloat parseInt process queueMicrotask setImmediate setTimeout structuredClone
    undefined""".split()  # noqa: SIM905
)


class Blanks:
    """The expressions in some steps, such as `row.input`, whose values only a run of the test can give."""

    def __init__(self, sources: Sequence[str], imported: Collection[str]) -> None:
        self._steps = read_steps(sources)
        bound = {name for it in self._steps for name in it.binds}
        self._names = {name for it in self._steps for name in it.uses} - bound - _GLOBALS - set(imported)
        self._places = [list(self._places_in(it)) if it.uses & self._names else [] for it in self._steps]
        self._counts = Counter(text_of(it) for places in self._places for it in places)
        self.expressions = list(self._counts)

    @property
    def are_called(self) -> bool:
        return any(it.parent and callee_of(it.parent) == it for places in self._places for it in places)

    def filled(self, values: Sequence[str]) -> list[str]:
        """Return the steps with literals in the blanks. An object that is used twice keeps its name."""
        given = dict(zip(self.expressions, values, strict=True))
        named = {
            name: value
            for name, value in given.items()
            if name in self._names and self._counts[name] > 1 and value.startswith(("{", "[", "new "))
        }
        steps = [f"const {name} = {value}" for name, value in named.items()]
        for step, places in zip(self._steps, self._places, strict=True):
            edits = [_filling(it, given[text_of(it)]) for it in places if text_of(it) not in named]
            steps.append(edited(step.source.encode(), edits))
        return steps

    def _places_in(self, step: ScriptStep) -> Iterator[Node]:
        end = 0
        for name in step.of_type("identifier", "shorthand_property_identifier"):
            if text_of(name) in self._names & step.uses and name.start_byte >= end:
                node = name
                while node.parent and self._only_reads(node.parent, node):
                    node = node.parent
                end = node.end_byte
                yield node

    def _only_reads(self, member: Node, inner: Node) -> bool:
        if member.type not in MEMBERS or field(member, "object") != inner or member.parent is None:
            return False
        is_target = member in (callee_of(member.parent), field(member.parent, "left"))
        return not is_target and free_names(member) <= self._names


def _filling(place: Node, value: str) -> Edit:
    parent = place.parent
    if place.type == "shorthand_property_identifier":
        return replacement(place, f"{text_of(place)}: {value}")
    if (
        parent
        and parent.type == "parenthesized_expression"
        and parent.parent
        and parent.parent.type == "spread_element"
    ):
        parent = parent.parent
    if parent and parent.type == "spread_element" and value.startswith("[") and value != "[]":
        return replacement(parent, value[1:-1])
    is_operand = parent is not None and parent.start_byte == place.start_byte
    return replacement(
        place, f"({value})" if is_operand and value[0] not in '"[' and not value.isidentifier() else value
    )


def note_edits(number: int, place: Node, blanks: Blanks, imported: Collection[str]) -> list[Edit]:
    """Return the edits that make a test note the blanks' values before a statement."""
    readers = ", ".join(f"() => {' '.join(it.split())}" for it in blanks.expressions)
    imports = ", ".join(f"{name}: () => {name}" for name in sorted(imported))
    note = f"process.pdksNote?.({number}, {{{imports}}}, [{readers}])"
    place = place.parent if place.parent and place.parent.type == "export_statement" else place
    if place.parent and place.parent.type in ("program", "statement_block"):
        before, after = f";{note};", ""
    else:
        before, after = (f"{{{note};", "}") if place.type.endswith("statement") else (f"({note}, ", ")")
    return [(place.start_byte, place.start_byte, before), (end_of(place), end_of(place), after)]


def annotated(text: str, edits: list[Edit]) -> str:
    source = edited(text.encode(), edits)
    return source if source.startswith("#!") else f"// @ts-nocheck\n{source}"


async def record(
    executor: Executor, files: Mapping[str, str], kept: Collection[str], seconds: float
) -> tuple[dict[int, list[list[str]]], bool]:
    """Return the rows of values by note, and whether the run was whole.

    `files` are the annotated ones. Other test files are left out, unless they are `kept`.
    """
    head, rows = executor.snapshot.head, dict[int, list[list[str]]]()
    for suite in (it.suite for it in project_checks(executor) if it.suite.runner.id == "node"):
        ran = {test.file for test in (await executor.test_head(suite)).tests}
        if ran.isdisjoint(kept):
            continue
        others = dict.fromkeys(it for it in sorted(ran.difference(kept)) if is_test_module(it) and it in head)
        plain = suite.runner.instrument(suite.command, head, (), None)
        invocation = replace(
            plain,
            command=f'node "$PDKS_TOOLS/pdks_search_notes.cjs"\nexport PDKS_TAKE_NOTES=1\n{plain.command}',
            inputs={**plain.inputs, "annotated.json": json.dumps({**others, **files})},
        )
        outcome, texts = await executor.collect(invocation, head, "notes-*.jsonl", seconds, runs_tests=True)
        for line in sorted({line for text in texts for line in text.split("\n")}):
            with suppress(ValidationError, ValueError):
                number, values = _NOTE.validate_python(json.loads(line))
                rows.setdefault(number, []).append(values)
        return rows, outcome.exit_code is not None
    return rows, True

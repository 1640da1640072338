"""Collect the values that the changed code and the project's tests use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from pdks_core.languages import text_of, walk
from pdks_verify.languages.javascript.differential.changed_functions import ChangedFunction
from pdks_verify.languages.javascript.differential.steps import read_steps
from pdks_verify.languages.javascript.differential.syntax import (
    CALLS,
    ancestors,
    callee_name,
    callee_of,
    field,
    free_names,
    key_of,
    kind_of,
    number_value,
    parts_of,
    string_value,
)
from pdks_verify.languages.javascript.differential.text_edits import Table, table_of

Slot = tuple[str, str]
"""A function's name, and the position or key at which it gets a value."""
_WEIGHT_OF_EDITED = 4
_LONGEST = 300
_LONGEST_CALL, _MOST_CALLS_OF_A_NAME = 120, 4
_READS_CODES = re.compile(r"charCodeAt|codePointAt")
_MOST_IN_A_SLOT = 200
_TYPE_NAMES = ("string", "number", "object", "function", "boolean", "undefined", "symbol", "use strict")


def slot_of(value: Node) -> Slot:
    holder = value.parent
    call = next((it for it in ancestors(value) if it.type in CALLS), None)
    if holder is None:
        place = ""
    elif holder.type == "arguments":
        place = str(parts_of(holder).index(value))
    elif holder.type == "array":
        place = f"{slot_of(holder)[1]}[]"
    else:
        place = key_of(holder) if holder.type == "pair" else text_of(holder.children[0])
    return callee_name(call) if call else "", place


def _variables_in(sources: Sequence[str]) -> set[str]:
    """Return the names that mean nothing in another script."""
    return {name for it in read_steps(sources) if not it.module for name in it.binds}


def _signs_in(text: str) -> set[str]:
    """Return each two signs that stand together, or one at either end."""
    return set(re.findall(r"(?=([\W_]{2}))", f"\2{text}\3"))


class CodeValues:
    """The literals and property names of a changed function. Those on edited lines are listed more often."""

    def __init__(self, function: ChangedFunction, neighbours: Iterable[tuple[str, Node]]) -> None:
        """Read the function, and those of the named constants and functions that it uses."""
        self.strings: list[str] = []
        self.patterns: list[str] = []
        self.numbers: list[float] = []
        self.keys: list[str] = []
        self.tables: list[Table] = []
        sides = ((function.new, function.symbol.edited), (function.old, function.symbol.old_edited))
        for side, edited in sides:
            for node in walk(side.node) if side else ():
                is_edited = side is not None and (side.path, node.start_point.row + 1) in edited
                self._learn(node, _WEIGHT_OF_EDITED if is_edited else 1)
        names = {name for side, _ in sides if side for name in free_names(side.node)}
        used = [node for name, node in neighbours if name in names]
        for weight, nodes in ((1, used), (_WEIGHT_OF_EDITED, function.constants)):
            for node in (it for constant in nodes for it in walk(constant)):
                self._learn(node, weight)
        if any(side and _READS_CODES.search(text_of(side.node)) for side, _ in sides):
            self.strings += [chr(int(it)) for it in self.numbers if ord("\t") <= it <= ord("~")]

    @property
    def telling_strings(self) -> list[str]:
        return [text for text, _ in Counter(self.strings).most_common()]

    def _learn(self, node: Node, weight: int) -> None:
        text = string_value(node)
        if len(table := table_of(node)) > 1 and table not in self.tables:
            self.tables.append(table)
        if text and len(text) < 40 and text not in _TYPE_NAMES:
            self.strings += [text] * weight
            self.keys += [text] * weight * text.isidentifier()
        elif node.type == "regex_pattern":
            self.patterns += [text_of(node)] * weight
        elif node.type == "number" and (number := number_value(node)) is not None:
            self.numbers += [number] * weight
        elif node.type == "shorthand_property_identifier_pattern":
            self.keys += [text_of(node)] * weight
        elif node.type == "member_expression" and node.parent and callee_of(node.parent) != node:
            self.keys += [key for key in [text_of(field(node, "property"))] if key[0] not in "_#"] * weight


class InputValues:
    """The arguments of the scripts that reached the change."""

    def __init__(self) -> None:
        self.by_slot: dict[Slot, list[str]] = defaultdict(list)
        self.kinds: dict[Slot, set[str]] = defaultdict(set)
        self.pairs: dict[Slot, list[str]] = defaultdict(list)
        """The members of the objects in each slot."""
        self.strings: list[str] = []
        self.pieces: list[str] = []
        self.steps: list[str] = []
        self.building_calls: list[str] = []
        """Calls that need no variable, and whose results tests pass on."""
        self.chained_calls: list[str] = []
        """The last links of such calls, such as `.optional()`."""
        self._known: set[str] = set()
        self._calls_by_name: dict[str, list[str]] = defaultdict(list)
        self._texts = {""}
        self._signs: set[str] = set()

    def learn_texts(self, texts: Iterable[str]) -> None:
        fresh = set(texts) - self._texts
        self._texts |= fresh
        self._signs.update(*map(_signs_in, fresh))

    def is_usual(self, text: str) -> bool:
        """Return whether the text is known, or has words and only such runs of signs as known texts have."""
        return text in self._texts or (
            re.search(r"[^\W_]{2}", text) is not None and _signs_in(text) <= self._signs
        )

    def learn(self, sources: Sequence[str]) -> None:
        variables = _variables_in(sources)
        for step in read_steps(it for it in sources if it not in self._known):
            self._known.add(step.source)
            self.steps += [step.source] * bool(step.is_expression and step.calls)
            arguments = [it for node in step.of_type("arguments") for it in parts_of(node)]
            for node in dict.fromkeys([*step.literals, *arguments]):
                if node.end_byte - node.start_byte < _LONGEST and variables.isdisjoint(free_names(node)):
                    self._learn_value(node)

    def learn_building_calls(self, sources: Sequence[str]) -> None:
        steps, variables = read_steps(sources), _variables_in(sources)
        for call in (call for step in steps for call in step.building_calls):
            text, receiver = text_of(call), next(iter(parts_of(callee_of(call))), None)
            if len(text) > _LONGEST_CALL or not variables.isdisjoint(free_names(call)):
                continue
            if self._is_new(text, callee_name(call)):
                self.building_calls.append(text)
                if receiver and receiver.type == "call_expression":
                    self.chained_calls.append(text.removeprefix(text_of(receiver)).strip())

    def _is_new(self, text: str, name: str) -> bool:
        """Keep only a few calls of each function, so that a rare one is drawn as often as a common one."""
        known = self._calls_by_name[name]
        is_new = text not in known and len(known) < _MOST_CALLS_OF_A_NAME
        known += [text] * is_new
        return is_new

    def _learn_value(self, node: Node) -> None:
        slot, code = slot_of(node), text_of(node)
        if len(self.by_slot[slot]) >= _MOST_IN_A_SLOT or code in self.by_slot[slot]:
            return
        self.by_slot[slot].append(code)
        self.kinds[slot].update(filter(None, [kind_of(node)]))
        if node.type == "object":
            self.pairs[slot] += [text_of(it) for it in parts_of(node) if it.type == "pair"]
        elif text := string_value(node):
            self.strings.append(text)
            self.pieces += re.findall(r"\W?\w+|\W", text)[:20]

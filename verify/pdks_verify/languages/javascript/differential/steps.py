"""Read the steps of a script, each of which is one statement of plain JavaScript."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node

from pdks_core.languages import grammar_of, parse, walk
from pdks_verify.languages.javascript.differential.syntax import (
    CALLS,
    NAME,
    edited,
    field,
    free_names,
    kind_of,
    names_bound_by,
    parts_of,
    replacement,
    string_value,
)

PAUSE = """for (const later of [setTimeout, ...Array(200).fill(setImmediate)]) {
  await new Promise((resolve) => later(resolve));
}"""
"""The last step of a test that waits for a callback. Without it, work put off would look lost."""
COUNTER = "let calls = 0"
_IMPORT = re.compile(r'(?:import (?:.* from )?|const .* = require\()(".*")\)?')
_HOLDERS = ("arguments", "pair", "array", "variable_declarator", "member_expression")
_DECLARATIONS = ("lexical_declaration", "variable_declaration")


@dataclass(frozen=True)
class ImportedName:
    """A name that a test takes from a module. A relative `source` starts at the project's root."""

    local: str
    name: str
    """As the module exports it. Empty for the whole module."""
    source: str
    is_required: bool = False

    @property
    def step(self) -> str:
        source, is_renamed = json.dumps(self.source), self.name != self.local
        if self.is_required:
            taken = f"{{ {self.name}{f': {self.local}' * is_renamed} }}" if self.name else self.local
            return f"const {taken} = require({source})"
        whole = {"": f"* as {self.local}", "default": self.local}.get(self.name)
        return f"import {whole or f'{{ {self.name}{is_renamed * _alias(self.local)} }}'} from {source}"


def _alias(local: str) -> str:
    return f" as {local}"


@dataclass(frozen=True)
class ScriptStep:
    """One statement, and the names that it binds and uses."""

    source: str
    node: Node

    @cached_property
    def module(self) -> str | None:
        """Return what it imports, if it is an import."""
        found = _IMPORT.fullmatch(self.source)
        return str(json.loads(found[1])) if found else None

    @property
    def is_expression(self) -> bool:
        return self.node.type == "expression_statement"

    @cached_property
    def binds(self) -> set[str]:
        if self.module:
            return set(NAME.findall(re.split(r'(?: from)? "| = require', self.source)[0])[1:][-1:])
        declared = parts_of(self.node) if self.node.type in _DECLARATIONS else [self.node]
        return set() if self.node.type == "for_in_statement" else set().union(*map(names_bound_by, declared))

    @cached_property
    def uses(self) -> set[str]:
        return set() if self.module else free_names(self.node)

    @cached_property
    def value(self) -> Node | None:
        """Return what it gives its variable, if it declares just one."""
        declared = parts_of(self.node) if self.node.type in _DECLARATIONS and not self.module else []
        name = field(declared[0], "name") if len(declared) == 1 else None
        return field(declared[0], "value") if name and name.type == "identifier" else None

    @cached_property
    def literals(self) -> list[Node]:
        return [it for it in self._nodes if kind_of(it) and _is_a_value(it)]

    @cached_property
    def texts(self) -> list[str]:
        return [text for it in self.literals if (text := string_value(it)) is not None]

    @cached_property
    def calls(self) -> list[Node]:
        return [it for it in self._nodes if it.type in CALLS]

    @cached_property
    def building_calls(self) -> list[Node]:
        """Return the calls whose results are arguments, or are given to a variable or to another call."""
        calls = (it for it in self.calls if it.type == "call_expression" and it.parent)
        return [it for it in calls if it.parent and it.parent.type in _HOLDERS]

    @cached_property
    def _nodes(self) -> list[Node]:
        return [] if self.module or self.source in (PAUSE, COUNTER) else list(walk(self.node))

    def of_type(self, *types: str) -> list[Node]:
        return [it for it in self._nodes if it.type in types]

    def replacing(self, node: Node, text: str) -> str:
        return edited(self.source.encode(), [replacement(node, text)])


@lru_cache(maxsize=8192)
def read_step(source: str) -> ScriptStep | None:
    """Return None unless the text is one statement."""
    grammar = grammar_of("step.js")
    assert grammar is not None
    root = parse(grammar, source)
    statements = parts_of(root)
    return None if root.has_error or len(statements) != 1 else ScriptStep(source, statements[0])


def read_steps(sources: Iterable[str]) -> list[ScriptStep]:
    return [step for step in map(read_step, sources) if step]


def with_imports(sources: Iterable[str], known: Mapping[str, str]) -> tuple[str, ...]:
    """Return the steps after just the imports that they need, or none if one of them is no statement."""
    sources = list(sources)
    steps = read_steps(sources)
    if len(steps) != len(sources):
        return ()
    body = [it for it in steps if not it.module]
    own = {name: it.source for it in steps if it.module for name in it.binds}
    needed = {name for it in body for name in it.uses}.difference(*(it.binds for it in body))
    imports = (own.get(name) or known.get(name) for name in sorted(needed))
    for_effect = (it.source for it in steps if it.module and not it.binds)
    return (*for_effect, *filter(None, imports), *(it.source for it in body))


def _is_a_value(literal: Node) -> bool:
    parent = literal.parent
    return parent is not None and field(parent, "key") != literal and kind_of(parent) != "number"

"""Read what a script binds, imports and exports, and which names it uses without binding them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from tree_sitter import Node

from pdks_core.languages import grammar_of, parse, text_of, walk

_FUNCTIONS = re.compile(r"function|method|_signature$|constructor_type")
_PATTERNS = {
    "variable_declarator": "name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
    "import_specifier": "alias",
}
_NAMED = re.compile(r"_declaration$|^(function_expression|generator_function|class|(internal_)?module)$")
_ALL_BOUND = ("formal_parameters", "import_clause", "import_require_clause", "import_alias")
_WORDS = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
_USES = ("identifier", "type_identifier", "shorthand_property_identifier")
_HANDLES_ERRORS = re.compile(r"^(expect|assert)\b|\.(throws\w*|catch)$")
_COMMONJS = re.compile(r"\b(module\.)?exports\b\s*[.=\[,]|^export\s*=|^declare module", re.MULTILINE)


@dataclass(frozen=True)
class ScriptImport:
    """One name that a script imports."""

    line: int
    source: str
    name: str = ""
    """One name that it takes. Empty where it only loads the module."""


@dataclass
class ScriptFacts:
    """The names that a script binds, uses, imports and exports."""

    bound: set[str] = field(default_factory=set)
    """The names that it binds, in any scope."""
    free: dict[str, int] = field(default_factory=dict)
    """The names that it uses where none of that name is bound, each with its first line."""
    free_types: set[str] = field(default_factory=set)
    imports: list[ScriptImport] = field(default_factory=list)
    exports: set[str] = field(default_factory=set)
    exports_all_of: list[str] = field(default_factory=list)
    is_module: bool = False
    has_known_exports: bool = False


@lru_cache(maxsize=4096)
def facts_of(path: str, text: str) -> ScriptFacts:
    """Read a script's names.

    A file that tree-sitter cannot read has no facts. A binding counts for its whole function.
    """
    grammar, facts = grammar_of(path), ScriptFacts()
    root = parse(grammar, text) if grammar else None
    if root is None or root.has_error:
        return facts
    uses: list[tuple[Node, tuple[set[str], ...]]] = []
    pending: list[tuple[Node, tuple[set[str], ...]]] = [(root, (set(),))]
    while pending:
        node, scopes = pending.pop()
        if node.type in _USES:
            uses.append((node, scopes))
            continue
        if node.type in ("import_statement", "export_statement", "call_expression"):
            _note_module_syntax(node, facts)
        if node.type == "infer_type":
            # It reaches out of any function type around it.
            _bind(_words(node.named_children[0]), scopes[0], facts)
        _bind(_declared(node), scopes[-1], facts)
        scopes = (*scopes, set()) if _FUNCTIONS.search(node.type) else scopes
        _bind(_parameters(node), scopes[-1], facts)
        if not node.child_by_field_name("source"):
            pending += [(child, scopes) for child in reversed(node.named_children)]
    _note_free_names(uses, facts)
    facts.has_known_exports = bool(facts.exports or facts.exports_all_of or not text.strip())
    facts.has_known_exports |= any(it.type == "import_statement" for it in root.named_children)
    facts.has_known_exports &= not _COMMONJS.search(text)
    return facts


def _bind(names: list[str], scope: set[str], facts: ScriptFacts) -> None:
    scope.update(names)
    facts.bound.update(names)


def _declared(node: Node) -> list[str]:
    if node.type == "import_statement":
        clauses = [it for it in node.named_children if it.type in _ALL_BOUND]
        items = (it for clause in clauses for it in walk(clause) if it.type == "identifier")
        return [text_of(it) for it in items if not it.next_sibling or it.next_sibling.type != "as"]
    if _NAMED.search(node.type) or node.type == "function_signature":
        return _words(node.child_by_field_name("name"))
    return []


def _parameters(node: Node) -> list[str]:
    if node.type in _PATTERNS:
        return _words(node.child_by_field_name(_PATTERNS[node.type]))
    if node.type in ("type_parameter", "mapped_type_clause", "index_signature"):
        return _words(node.named_children[0])
    return _words(node, with_types=False) if node.type in _ALL_BOUND else []


def _words(pattern: Node | None, *, with_types: bool = True) -> list[str]:
    nodes = (it for it in walk(pattern) if it.type in _WORDS) if pattern else ()
    return [text_of(it) for it in nodes if with_types or it.type != "type_identifier"]


def _note_free_names(uses: list[tuple[Node, tuple[set[str], ...]]], facts: ScriptFacts) -> None:
    optional, values = set(), set()
    for node, scopes in uses:
        name = text_of(node)
        if any(name in scope for scope in scopes) or (parent := node.parent) is None:
            continue
        is_assigned = parent.type == "assignment_expression" and parent.children[0] == node
        if is_assigned or parent.children[0].type == "typeof":
            optional.add(name)
        elif _is_a_lookup(node, parent):
            facts.free.setdefault(name, node.start_point[0] + 1)
            values |= {name} if node.type != "type_identifier" and "nested" not in parent.type else set()
    facts.free = {name: line for name, line in facts.free.items() if name not in optional}
    facts.free_types = facts.free.keys() - values


def _is_a_lookup(node: Node, parent: Node) -> bool:
    if parent.type.startswith("jsx_") and parent.type != "jsx_expression":
        return text_of(node)[0].isupper()
    if parent.type in ("export_specifier", "nested_type_identifier", "nested_identifier"):
        return node.prev_named_sibling is None
    # The labels of a tuple type, and the name in `export as namespace`.
    return not (parent.type.endswith("_parameter") or (node.prev_sibling or node).type == "namespace")


def _note_module_syntax(node: Node, facts: ScriptFacts) -> None:
    if node.type == "call_expression":
        facts.is_module |= text_of(node.child_by_field_name("function")) == "require"
        facts.imports += _loaded_by_call(node)
        return
    is_top_level = node.parent is not None and node.parent.type == "program"
    facts.is_module |= is_top_level
    source = text_of(node.child_by_field_name("source"))[1:-1]
    if source and is_top_level:
        facts.imports += [ScriptImport(node.start_point[0] + 1, source), *_taken(node, source)]
    if node.type == "export_statement":
        facts.exports.update(_exported(node))
        if source and any(child.type == "*" for child in node.children):
            facts.exports_all_of.append(source)


def _loaded_by_call(call: Node) -> list[ScriptImport]:
    arguments = call.child_by_field_name("arguments")
    first = arguments.named_children[0] if arguments and arguments.named_children else None
    if text_of(call.child_by_field_name("function")) not in ("require", "import") or first is None:
        return []
    if first.type != "string" or _may_fail(call):
        return []
    return [ScriptImport(call.start_point[0] + 1, text_of(first)[1:-1])]


def _may_fail(node: Node) -> bool:
    while outer := node.parent:
        callee = text_of(outer.child_by_field_name("function")) if outer.type == "call_expression" else ""
        if outer.type == "try_statement" or _HANDLES_ERRORS.search(callee):
            return True
        node = outer
    return False


def _taken(statement: Node, source: str) -> Iterator[ScriptImport]:
    for node in walk(statement):
        if node.type in ("import_specifier", "export_specifier"):
            name = text_of(node.child_by_field_name("name")).strip("\"'")
            yield ScriptImport(node.start_point[0] + 1, source, name)
        elif node.type == "import_clause" and node.named_children[0].type == "identifier":
            yield ScriptImport(node.start_point[0] + 1, source, "default")


def _exported(statement: Node) -> Iterator[str]:
    if any(child.type == "default" for child in statement.children):
        yield "default"
        return
    pending = list(statement.named_children)
    while pending:
        node = pending.pop()
        if node.type in ("export_specifier", "namespace_export"):
            yield text_of(node.children[-1]).strip("\"'")
        elif name := node.child_by_field_name("name"):
            yield from _words(name)
        elif node.type == "import_alias":
            yield text_of(node.named_children[0])
        else:
            pending += node.named_children

"""Find where scripts and documented examples use what they import."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from tree_sitter import Node

from pdks_core.git.objects import Tree
from pdks_core.languages import lines_of, text_of, walk
from pdks_verify.api.uses import current_lines, is_manual
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.javascript.api.bindings import PROTOTYPE
from pdks_verify.languages.javascript.differential.imported_names import from_root, imported_names
from pdks_verify.languages.javascript.differential.syntax import (
    CALLS,
    ancestors,
    arguments_of,
    callee_of,
    field,
    key_of,
    names_bound_by,
    parts_of,
    string_value,
)
from pdks_verify.languages.javascript.packages import SUFFIXES
from pdks_verify.static.lookup import files_with_words, text_in
from pdks_verify.syntax.outline import Outline

_FENCE = re.compile(r"^[ \t]*(```+|~~~+)[ \t]*(\w*).*\n((?:.*\n)*?)[ \t]*\1", re.MULTILINE)
_SCRIPT_FENCES = {"", "js", "javascript", "mjs", "cjs", "jsx", "ts", "typescript", "tsx"}
_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier")
_TESTS_A_VALUE = re.compile(r"typeof\b|!|\|\||&&|\?\?|\?\.")


@dataclass(frozen=True)
class ScriptUse:
    """One place that loads a module, or uses a name from it."""

    path: str
    source: str
    """A relative one starts at the project's root."""
    is_required: bool
    access: tuple[str, ...] = ()
    lines: range = range(0)
    arguments: tuple[Node, ...] | None = None


def uses_in(tree: Tree, words: Collection[str], deadline: Deadline) -> list[ScriptUse]:
    """Return the uses in the files that hold one of these words."""
    found: list[ScriptUse] = []
    for path in deadline.until(files_with_words(tree, words)):
        if path.endswith(SUFFIXES):
            found += uses_in_script(path, text_in(tree, path))
        elif is_manual(path):
            found += uses_in_examples(path, text_in(tree, path))
    return found


def uses_in_script(path: str, text: str) -> list[ScriptUse]:
    return list(_uses(path, Outline(path, text).root, {}))


def uses_in_examples(path: str, text: str) -> list[ScriptUse]:
    """Read a document's fenced scripts. What one imports, those after it may use."""
    found: list[ScriptUse] = []
    known: dict[str, ScriptUse] = {}
    for fence in (it for it in _FENCE.finditer(text) if it[2].lower() in _SCRIPT_FENCES):
        padded = "\n" * text.count("\n", 0, fence.start(3)) + fence[3]
        found += _uses(path, Outline("example.tsx" if "sx" in fence[2] else "example.ts", padded).root, known)
    is_current = current_lines(text)
    return [it for it in found if not it.source.startswith(".") and is_current(it.lines.start)]


def _uses(path: str, root: Node | None, known: dict[str, ScriptUse]) -> Iterator[ScriptUse]:
    """Yield the uses, and bring `known`, which says what each variable stands for, up to date."""
    if root is None:
        return
    nodes = list(walk(root))
    bound = Counter(name for node in nodes for name in names_bound_by(node))
    for name in bound:
        known.pop(name, None)
    for name, it in imported_names(path, root).items():
        if bound[name] <= it.is_required:
            known[name] = ScriptUse(path, it.source, it.is_required, (it.name,) if it.name else ())
    for node in nodes:
        if node.type in _NAMES and text_of(node) in known and not _is_declared(node):
            yield from _from_name(node, known, bound)
        elif node.type == "string":
            yield from _from_source(path, node)


def _from_source(path: str, string: Node) -> Iterator[ScriptUse]:
    """Yield the loading of a module, and the names that a re-export takes from it."""
    holder = string.parent
    is_required = bool(holder and holder.parent and text_of(callee_of(holder.parent)) == "require")
    if holder and (is_required or field(holder, "source") == string) and not _is_guarded(string, ""):
        use = ScriptUse(path, from_root(path, string_value(string) or ""), is_required, (), lines_of(string))
        yield use
        taken = (it for it in walk(holder) if it.type == "export_specifier")
        yield from (replace(use, access=(key_of(it),), lines=lines_of(it)) for it in taken)


def _from_name(node: Node, known: dict[str, ScriptUse], bound: Counter[str]) -> Iterator[ScriptUse]:
    use = known[text_of(node)]
    while outer := node.parent:
        is_called = outer.type in CALLS and callee_of(outer) == node
        if use.access and _is_guarded(node, use.access[-1]):
            return
        arguments = tuple(arguments_of(outer)) if is_called else None
        yield replace(use, lines=lines_of(outer if is_called else node), arguments=arguments)
        if outer.type == "new_expression" and is_called:
            use = replace(use, access=(*use.access, PROTOTYPE))
        elif outer.type in ("member_expression", "nested_type_identifier") and parts_of(outer)[0] == node:
            use = replace(use, access=(*use.access, text_of(parts_of(outer)[-1])))
        else:
            variable = text_of(field(outer, "name")) if outer.type == "variable_declarator" else ""
            if bound[variable] == 1 and node.type == "new_expression":
                known[variable] = use
            return
        node = outer


def _is_declared(name: Node) -> bool:
    """Return whether this is where a variable gets its name. An import of a name is a use of it."""
    holder = name.parent
    if holder is None or holder.type == "import_specifier":
        return False
    return holder.type.endswith("_pattern") or name in (field(holder, "name"), field(holder, "alias"))


def _is_guarded(node: Node, name: str) -> bool:
    """Return whether the code is ready for the name to be missing, or is the one that sets it."""
    holder = node.parent
    if holder and name:
        operator = field(holder, "operator") or field(holder, "optional_chain")
        is_set = holder.type == "assignment_expression" and field(holder, "left") == node
        if is_set or _TESTS_A_VALUE.match(text_of(operator or node.next_sibling)):
            return True
    for outer in ancestors(node):
        test = field(outer, "condition") or (
            field(outer, "left") if outer.type == "binary_expression" else None
        )
        if field(outer, "handler") or (name and re.search(rf"\b{re.escape(name)}\b(?!\()", text_of(test))):
            return True
    return False

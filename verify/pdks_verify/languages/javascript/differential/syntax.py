"""Read and edit pieces of JavaScript."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from tree_sitter import Node

from pdks_core.languages import text_of, walk

Edit = tuple[int, int, str]
"""The bytes from one offset to another, and the text that takes their place."""

FUNCTIONS = frozenset(
    {
        *("function_declaration", "generator_function_declaration", "method_definition"),
        *("arrow_function", "function_expression", "generator_function"),
    }
)
CALLS = ("call_expression", "new_expression")
MEMBERS = ("member_expression", "subscript_expression")
NAME = re.compile(r"[A-Za-z_$][\w$]*")
_ONLY_TYPES = frozenset(
    {
        *("type_annotation", "type_arguments", "type_parameters", "type_predicate_annotation"),
        *("asserts_annotation", "accessibility_modifier", "override_modifier", "implements_clause"),
        *("interface_declaration", "type_alias_declaration", "function_signature", "method_signature"),
        *("ambient_declaration", "index_signature", "abstract_method_signature", "comment"),
    }
)
_CASTS = ("as_expression", "satisfies_expression", "non_null_expression")
_WITH_MODIFIERS = (
    "optional_parameter",
    "required_parameter",
    "public_field_definition",
    "variable_declarator",
)
_BINDING_FIELDS = {
    "variable_declarator": "name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
    "function_declaration": "name",
    "generator_function_declaration": "name",
    "function_expression": "name",
    "class_declaration": "name",
    "class": "name",
}
_ESCAPE = re.compile(r"\\(?:u\{([\da-fA-F]+)\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def parts_of(node: Node | None) -> list[Node]:
    return [it for it in node.named_children if it.type != "comment"] if node else []


def arguments_of(call: Node) -> list[Node]:
    arguments = field(call, "arguments")
    return parts_of(arguments) if arguments and arguments.type == "arguments" else []


def callee_of(call: Node) -> Node | None:
    return field(call, "function") or field(call, "constructor")


def callee_name(call: Node) -> str:
    """Return the name of the function or method that is called, or "" if it has none."""
    callee = callee_of(call)
    named = field(callee, "property") if callee and callee.type == "member_expression" else callee
    return text_of(named) if named and named.type.endswith("identifier") else ""


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def outermost(node: Node, is_wanted: Callable[[Node], bool]) -> Iterator[Node]:
    """Yield the wanted nodes that lie in no other, in source order."""
    pending = [node]
    while pending:
        current = pending.pop()
        if is_wanted(current):
            yield current
        else:
            pending += reversed(current.named_children)


def edited(source: bytes, edits: Iterable[Edit], start: int = 0) -> str:
    """Apply edits to the source, which begins at offset `start`. One inside an earlier one is left out."""
    pieces, done = [], 0
    for first, last, text in sorted(edits, key=lambda edit: edit[0]):
        if first - start >= done:
            pieces += [source[done : first - start], text.encode()]
            done = last - start
    return b"".join([*pieces, source[done:]]).decode(errors="replace")


def end_of(node: Node) -> int:
    """Return where the code ends. A statement with no semicolon has the comment after it as a part."""
    last = next((it for it in reversed(node.children) if it.type != "comment"), None)
    return end_of(last) if last else node.end_byte


def replacement(node: Node, text: str) -> Edit:
    return node.start_byte, node.end_byte, text


def untyped(node: Node, rewrite: Callable[[Node], str | None] = lambda _: None) -> str:
    """Return the code without types and comments. `rewrite` may give other text for any node in it."""
    edits, pending = [], [node]
    while pending:
        current = pending.pop()
        text = "" if current.type in _ONLY_TYPES else rewrite(current)
        if text is None and current.type in (*_CASTS, "type_assertion"):
            text = untyped(parts_of(current)[0 if current.type in _CASTS else -1], rewrite)
        if text is not None:
            edits.append(replacement(current, text))
            continue
        if current.type in _WITH_MODIFIERS:
            edits += [replacement(it, "") for it in current.children if it.type in ("?", "!", "readonly")]
        pending += current.named_children
    return edited(node.text or b"", edits, node.start_byte)


def pattern_names(pattern: Node | None) -> set[str]:
    """Return the names that a pattern or a list of parameters binds."""
    found, pending = set(), [pattern]
    while pending:
        node = pending.pop()
        if node is None:
            continue
        if node.type in ("identifier", "shorthand_property_identifier_pattern", "type_identifier"):
            found.add(text_of(node))
        elif part := field(node, "left") or field(node, "pattern"):
            pending.append(part)
        elif node.type != "type_annotation":
            pending += node.named_children
    return found


def names_bound_by(node: Node) -> set[str]:
    if node.type == "formal_parameters":
        return pattern_names(node)
    return pattern_names(field(node, _BINDING_FIELDS[node.type])) if node.type in _BINDING_FIELDS else set()


def free_names(node: Node) -> set[str]:
    """Return the variables that the code uses and binds nowhere."""
    used, bound = set(), set()
    for each in walk(node):
        if each.type in ("identifier", "shorthand_property_identifier"):
            used.add(text_of(each))
        else:
            bound |= names_bound_by(each)
    return used - bound


def string_value(node: Node | None) -> str | None:
    """Return the text of a string, or of a template with nothing to fill in."""
    if node is None or node.type not in ("string", "template_string"):
        return None
    if any(it.type == "template_substitution" for it in node.named_children):
        return None
    return _ESCAPE.sub(_unescaped, text_of(node)[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    if escape[4] is not None:
        return _ESCAPED.get(escape[4], escape[4])
    return chr(min(int(escape[1] or escape[2] or escape[3], 16), 0x10FFFF))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.replace("\n", "").isprintable())


def listed(node: Node, parts: Iterable[str]) -> str:
    """Return an array, an object or a list of arguments with other parts."""
    text, inner = text_of(node), ", ".join(parts)
    return f"{{ {inner} }}" if text[0] == "{" and inner else f"{text[0]}{inner}{text[-1]}"


def as_key(name: str) -> str:
    return '["__proto__"]' if name == "__proto__" else name if NAME.fullmatch(name) else quoted(name)


def key_of(member: Node) -> str:
    """Return the key of an object's pair, or the name of a type's member."""
    key = field(member, "key") or field(member, "name") or member
    value = string_value(key)
    return text_of(key) if value is None else value


def number_value(node: Node) -> float | None:
    with suppress(ValueError):
        text = text_of(node).replace("_", "")
        return float(int(text, 16) if text.startswith("0x") else text)
    return None


def kind_of(node: Node) -> str | None:
    """Return the type of a literal, or None if the node is none."""
    if node.type in ("string", "template_string"):
        return "string" if string_value(node) is not None else None
    if node.type == "number":
        return "bigint" if text_of(node).endswith("n") else "number"
    if node.type in ("unary_expression", "identifier"):
        return "number" if re.fullmatch(r"-[\d.]+|-?Infinity|NaN", text_of(node)) else None
    if node.type in ("true", "false"):
        return "boolean"
    return node.type if node.type in ("null", "undefined", "array", "object", "regex") else None

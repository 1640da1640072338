"""Read what the project's TypeScript declarations allow as arguments."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as default
from functools import cache

from tree_sitter import Node

from pdks_core.git.objects import Tree
from pdks_core.languages import text_of, walk
from pdks_verify.languages.javascript.differential.syntax import (
    FUNCTIONS,
    ancestors,
    arguments_of,
    callee_name,
    field,
    key_of,
    kind_of,
    parts_of,
    string_value,
)
from pdks_verify.syntax.outline import outline_in

_DEEPEST = 7
_MOST_FILES = 4
_DECLARES = re.compile(
    r"\b(?:function\*?|interface|type|class|const) +([\w$]+)|^[ \t]+(?:[a-z]+ )*([\w$]+)[(<].*[({,;]$", re.M
)
_SIGNATURES = (*FUNCTIONS, "function_signature", "method_signature")
_KEYWORDS = {"void": "undefined", "unknown": "any", "object": "object"}
_WRAPPERS = ("type_annotation", "parenthesized_type", "readonly_type", "constraint")


@dataclass(frozen=True)
class Form:
    """One member of a union. Its kind is a literal's, or `function`, `any` or `unclear`."""

    kind: str
    literal: str | None = None
    """The one value that it allows."""
    fields: Mapping[str, "Union"] = default(default_factory=dict)
    required: frozenset[str] = frozenset()
    items: "Union | None" = None
    """Of an array's items, or of the values under any other key. None for an object with no other keys."""
    result: "Union" = ()
    """Of a function."""


Union = tuple[Form, ...]
UNCLEAR: Union = (Form("unclear"),)
_UNDEFINED = Form("undefined")


@dataclass(frozen=True)
class Signature:
    """The types of a function's parameters."""

    parameters: tuple[Union, ...]
    rest: Union | None = None

    def at(self, index: int) -> Union:
        return self.parameters[index] if index < len(self.parameters) else self.rest or ()

    def with_options_of(self, earlier: Sequence["Signature"]) -> "Signature":
        """Return it with the optional keys that only these signatures have."""
        parameters = []
        for index, union in enumerate(self.parameters):
            old = (form for it in earlier for form in it.at(index))
            lost = {key: it for form in old for key, it in form.fields.items() if key not in form.required}
            widened = (replace(it, fields={**lost, **it.fields}) if it.fields else it for it in union)
            parameters.append(tuple(widened))
        return Signature(tuple(parameters), self.rest)

    def allows(self, given: Sequence[Node]) -> bool:
        if any(it.type == "spread_element" for it in given):
            return True
        is_complete = all(_UNDEFINED in it or is_open(it) for it in self.parameters[len(given) :])
        return is_complete and all(allows(self.at(index), it) for index, it in enumerate(given))


def is_open(union: Union) -> bool:
    return any(it.kind in ("any", "unclear") for it in union)


def allows(union: Union, value: Node) -> bool:
    """Return False only if the value is a literal that no member allows, or there is no member."""
    kind = kind_of(value)
    if kind in (None, "regex") or is_open(union):
        return bool(union)
    fitting = (
        it for it in union if it.kind == kind or (kind, it.kind, it.items) == ("array", "object", UNCLEAR)
    )
    return any(_fits(it, value) for it in fitting)


def _fits(form: Form, value: Node) -> bool:
    parts = parts_of(value)
    if value.type == "array":
        return all(allows(form.items or UNCLEAR, it) for it in parts)
    if value.type != "object":
        return form.literal is None or text_of(value).strip("'\"`") == form.literal.strip("'\"`")
    if any(it.type == "spread_element" for it in parts):
        return True
    given = {key_of(it): field(it, "value") or it for it in parts}
    typed = (allows(form.fields.get(key) or form.items or (), it) for key, it in given.items())
    return form.required <= given.keys() and all(typed)


class DeclaredTypes:
    """Looks up functions and types by name. `paths` are the files to look in, the likeliest first.

    An option that only the `earlier` types declare is still one that callers may pass.
    """

    def __init__(self, tree: Tree, paths: Sequence[str], earlier: "DeclaredTypes | None" = None) -> None:
        self._tree, self._earlier = tree, earlier
        self._files: dict[str, dict[str, None]] = {}
        for path in paths:
            for names in _DECLARES.findall(tree.text(path) or ""):
                self._files.setdefault("".join(names), {})[path] = None
        self._declarations_in = cache(self._read_declarations)
        self.signatures = cache(self._signatures)

    def rules_out(self, call: Node) -> bool:
        signatures = self.signatures(callee_name(call))
        return bool(signatures) and not any(it.allows(arguments_of(call)) for it in signatures)

    def at(self, value: Node, passed: Mapping[str, Node]) -> Union:
        """Return the type that is declared for a value in a call's arguments.

        `passed` has the argument that each variable becomes.
        """
        holder = value.parent
        if holder and holder.type == "arguments" and holder.parent:
            return self.of_argument(holder.parent, parts_of(holder).index(value))
        if holder and holder.type == "array":
            return _inside(self.at(holder, passed), "array", "")
        if holder and holder.type == "pair" and holder.parent:
            return _inside(self.at(holder.parent, passed), "object", key_of(holder))
        use = (
            passed.get(text_of(field(holder, "name")))
            if holder and holder.type == "variable_declarator"
            else None
        )
        return self.at(use, {}) if use else UNCLEAR

    def of_argument(self, call: Node, index: int) -> Union:
        signatures = self.signatures(callee_name(call))
        return tuple(form for it in signatures for form in it.at(index)) if signatures else UNCLEAR

    def _signatures(self, name: str) -> list[Signature]:
        found = []
        for node in self._declared(name):
            members = parts_of(field(node, "body")) if node.type == "class_declaration" else []
            made = [it for it in members if text_of(field(it, "name")) == "constructor"]
            found += [it for it in made or [field(node, "value") or node] if it.type in _SIGNATURES]
        earlier = self._earlier.signatures(name) if self._earlier else []
        return [self._signature(it).with_options_of(earlier) for it in found]

    def _signature(self, function: Node) -> Signature:
        parameters, rest = [UNCLEAR] if field(function, "parameter") else [], None
        for node in parts_of(field(function, "parameters")):
            pattern, usual = field(node, "pattern") or node, field(node, "value") or field(node, "right")
            union = self._union(field(node, "type"))
            if (
                not field(node, "type")
                and usual
                and (kind := kind_of(usual)) in ("string", "number", "boolean")
            ):
                union = (Form(str(kind)),)
            if pattern.type == "rest_pattern":
                rest = _inside(union, "array", "")
            elif pattern.type != "this":
                parameters.append(union + (_UNDEFINED,) * bool(usual or node.type == "optional_parameter"))
        is_typed = any(it.type.endswith("_parameter") for it in parts_of(field(function, "parameters")))
        return Signature(tuple(parameters), rest or (None if is_typed else UNCLEAR))

    def _union(self, node: Node | None, depth: int = 0) -> Union:
        if node is None or depth > _DEEPEST:
            return UNCLEAR
        parts, text = parts_of(node), text_of(node)
        if node.type in (*_WRAPPERS, "union_type"):
            return tuple(form for it in parts for form in self._union(it, depth))
        if node.type == "predefined_type" or text in ("undefined", "null", "bigint"):
            return (Form(_KEYWORDS.get(text, text), items=UNCLEAR if text == "object" else None),)
        if text == "PropertyKey":
            return Form("string"), Form("number")
        if node.type == "literal_type":
            return (Form(kind_of(parts[0]) or "unclear", text),)
        if node.type in ("array_type", "tuple_type"):
            return (
                Form("array", items=self._union(parts[0], depth + 2) if node.type[0] == "a" else UNCLEAR),
            )
        if node.type in ("object_type", "interface_body"):
            return self._object(node, depth)
        if node.type == "generic_type":
            return self._generic(parts[0], parts_of(parts[-1]), depth)
        if node.type == "type_identifier":
            return self._named(node, depth)
        return self._function(node, depth) if node.type == "function_type" else UNCLEAR

    def _function(self, node: Node, depth: int) -> Union:
        return (Form("function", result=self._union(field(node, "return_type"), depth + 2)),)

    def _generic(self, name: Node, arguments: list[Node], depth: int) -> Union:
        last = arguments[-1] if arguments else None
        if text_of(name) in ("Array", "ReadonlyArray", "ArrayLike"):
            return (Form("array", items=self._union(last, depth + 2)),)
        if text_of(name) == "Record":
            return (Form("object", items=self._union(last, depth + 2)),)
        if text_of(name) in ("Partial", "Readonly"):
            return tuple(
                Form(it.kind, it.literal, it.fields, items=it.items) for it in self._union(last, depth + 1)
            )
        return self._named(name, depth)

    def _named(self, name: Node, depth: int) -> Union:
        for parameter in (
            it for outer in ancestors(name) for it in parts_of(field(outer, "type_parameters"))
        ):
            if text_of(field(parameter, "name")) == text_of(name):
                limit = field(parameter, "constraint")
                return self._union(limit, depth + 2) if limit else (Form("any"),)
        for node in self._declared(text_of(name)):
            if node.type == "type_alias_declaration":
                return self._union(field(node, "value"), depth + 1)
            if node.type == "interface_declaration":
                return self._union(field(node, "body"), depth + 1)
        return UNCLEAR

    def _object(self, body: Node, depth: int) -> Union:
        fields, required = {}, set()
        is_extended = body.parent and any(it.type.startswith("extends") for it in body.parent.children)
        items = UNCLEAR if is_extended else None
        for member in parts_of(body):
            if member.type == "index_signature":
                items = self._union(field(member, "type"), depth + 2)
            elif member.type in ("property_signature", "method_signature"):
                is_optional = any(it.type == "?" for it in member.children)
                union = (
                    self._union(field(member, "type"), depth + 2)
                    if member.type[0] == "p"
                    else self._function(member, depth)
                )
                fields[key_of(member)] = union + (_UNDEFINED,) * is_optional
                required |= set() if is_optional else {key_of(member)}
            else:
                return UNCLEAR
        return (Form("object", None, fields, frozenset(required), items if fields or items else UNCLEAR),)

    def _declared(self, name: str) -> Iterator[Node]:
        for path in list(self._files.get(name, ()))[:_MOST_FILES]:
            yield from self._declarations_in(path).get(name, ())

    def _read_declarations(self, path: str) -> dict[str, list[Node]]:
        root, found = outline_in(self._tree, path).root, dict[str, list[Node]]()
        for node in walk(root) if root else ():
            if node.type.endswith(("_declaration", "_declarator", "_signature", "method_definition")):
                name = field(node, "name")
                found.setdefault(string_value(name) or text_of(name), []).append(node)
        return found


def _inside(union: Union, kind: str, key: str) -> Union:
    inner = (
        (it,) if is_open((it,)) else it.fields.get(key) or it.items if it.kind == kind else () for it in union
    )
    return tuple(form for it in inner for form in it or ()) or UNCLEAR

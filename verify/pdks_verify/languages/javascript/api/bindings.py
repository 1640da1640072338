"""Read what one script exports, as ESM or as CommonJS. Nothing here looks at another file."""

import re
from collections import defaultdict
from dataclasses import dataclass
from dataclasses import field as default
from enum import Enum, auto
from functools import lru_cache

from tree_sitter import Node

from pdks_core.languages import grammar_of, parse, text_of, walk
from pdks_verify.languages.javascript.differential.syntax import (
    FUNCTIONS,
    arguments_of,
    callee_of,
    field,
    key_of,
    kind_of,
    parts_of,
    string_value,
)

PROTOTYPE = "prototype"
_SIGNATURES = ("function_signature", "method_signature", "abstract_method_signature")
_CLASSES = ("class", "class_declaration", "abstract_class_declaration")
_TYPES = ("interface_declaration", "type_alias_declaration")
_AROUND_A_VALUE = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_DEEPEST = 30


class BindingKind(Enum):
    """What a name stands for."""

    MODULE = auto()
    """An ES module or a namespace."""
    OBJECT = auto()
    ENUM = auto()
    CLASS = auto()
    INSTANCE = auto()
    FUNCTION = auto()
    DATA = auto()
    UNKNOWN = auto()


@dataclass(eq=False)
class Binding:
    """A value or a type, or a link to one."""

    path: str
    node: Node | None = None
    kind: BindingKind = BindingKind.UNKNOWN
    members: dict[str, "Binding"] = default(default_factory=dict)
    parents: list["Binding"] = default(default_factory=list)
    """Those whose members it has too: by `export *`, a spread or `extends`."""
    signatures: list[Node] = default(default_factory=list)
    target: "Binding | str | None" = None
    """For a link: another binding, or the source of an import."""
    key: str = ""
    """For a link: the member of the target that is meant, if it is not the whole."""
    is_type: bool = False
    """Only the type checker can tell that it is there."""
    is_private: bool = False

    @property
    def is_only_a_type(self) -> bool:
        """Whether it is an interface or an alias, which no expression can name."""
        return self.node is not None and self.node.type in _TYPES


@lru_cache(maxsize=4096)
def exports_of(path: str, text: str) -> Binding:
    """Return what an import of the whole file gives."""
    grammar = grammar_of(path)
    if grammar is None:
        return Binding(path)
    root = parse(grammar, text)
    found = _ScopeReader(path, is_ambient=is_declaration(path)).read(root)
    if root.has_error:
        found.parents.append(Binding(path))
    return found


def is_declaration(path: str) -> bool:
    return re.search(r"\.d\.[cm]?ts$", path) is not None


class _ScopeReader:
    """Follows the statements of a file or a namespace, without entering functions or branches."""

    def __init__(self, path: str, *, is_ambient: bool, exports_all: bool = False) -> None:
        self._path, self._is_ambient, self._exports_all = path, is_ambient, exports_all
        self._locals: dict[str, Binding] = defaultdict(lambda: Binding(path))
        self._namespace = Binding(path, kind=BindingKind.MODULE)
        self._first_exports = Binding(path, kind=BindingKind.OBJECT)
        self._module = Binding(path, members={"exports": self._first_exports})
        self._locals |= {"module": self._module, "exports": Binding(path, target=self._first_exports)}

    def read(self, body: Node) -> Binding:
        for statement in parts_of(body):
            if statement.type == "export_statement":
                self._export(statement)
            elif statement.type == "import_statement":
                self._import(statement)
            elif (names := self._declare(statement)) and self._exports_all:
                self._publish(names)
        common = self._module.members["exports"]
        if common is not self._first_exports or common.members:
            return common
        is_module = any(it.type in ("export_statement", "import_statement") for it in parts_of(body))
        may_export_unseen = body.type == "program" and not is_module and "exports" in text_of(body)
        return Binding(self._path) if may_export_unseen else self._namespace

    def _link(
        self, node: Node | None, target: Binding | str, key: str = "", is_type: bool = False
    ) -> Binding:
        return Binding(self._path, node, target=target, key=key, is_type=is_type)

    def _publish(self, names: list[str]) -> None:
        self._namespace.members |= {name: self._locals[name] for name in names}

    def _import(self, statement: Node) -> None:
        source = string_value(next((it for it in walk(statement) if it.type == "string"), None)) or ""
        for node in walk(statement):
            first = next(iter(parts_of(node)), None)
            if node.type == "import_specifier":
                local, key = field(node, "alias") or first, key_of(node)
            elif node.type in ("namespace_import", "import_require_clause"):
                local, key = first, ""
            elif node.type == "import_clause" and first and first.type == "identifier":
                local, key = first, "default"
            else:
                continue
            binding = self._locals[text_of(local)]
            binding.target, binding.key = source, key
            binding.is_type = _has(statement, "type") or _has(node, "type")

    def _export(self, statement: Node) -> None:
        source, exported = string_value(field(statement, "source")), self._namespace.members
        is_type = re.match(r"export\s+type\s*[{*]", text_of(statement)) is not None
        clause = next((it for it in parts_of(statement) if it.type.endswith(("_clause", "_export"))), None)
        if declaration := field(statement, "declaration"):
            names = self._declare(declaration)
            if _has(statement, "default") and names:
                exported["default"] = self._locals[names[0]]
            else:
                self._publish(names)
        elif _has(statement, "default"):
            exported["default"] = self._value(field(statement, "value"))
        elif _has(statement, "="):
            self._module.members["exports"] = self._value(parts_of(statement)[-1])
        elif clause and clause.type == "export_clause":
            for each in parts_of(clause):
                name, alias = key_of(each), field(each, "alias")
                target, key = (self._locals[name], "") if source is None else (source, name)
                link = self._link(each, target, key, is_type or _has(each, "type"))
                exported[key_of(alias) if alias else name] = link
        elif clause and source is not None:
            exported[key_of(clause.children[-1])] = self._link(statement, source, is_type=is_type)
        elif source is not None:
            self._namespace.parents.append(self._link(statement, source, is_type=is_type))

    def _declare(self, node: Node) -> list[str]:
        """Note what the statement declares or assigns, and return the names that it declares."""
        if node.type in (
            "ambient_declaration",
            "expression_statement",
            "lexical_declaration",
            "variable_declaration",
        ):
            return [name for part in parts_of(node) for name in self._declare(part)]
        if node.type == "variable_declarator":
            return self._variable(node)
        named = field(node, "name")
        if named is None or not named.type.endswith("identifier"):
            self._value(node)
            return []
        binding = self._locals[text_of(named)]
        if binding.node is None or (binding.is_type and node.type not in _TYPES):
            binding.node, binding.is_type = node, node.type in _TYPES
        self._define(binding, node)
        return [text_of(named)]

    def _variable(self, declarator: Node) -> list[str]:
        pattern, value = field(declarator, "name"), self._value(field(declarator, "value"))
        if field(declarator, "type"):
            # Callers see the declared type, and not the parameters of the function.
            value.signatures = []
        if pattern is None or pattern.type == "identifier":
            taken = {text_of(pattern): ""}
        else:
            parts = parts_of(pattern) if pattern.type == "object_pattern" else []
            taken = {text_of(field(it, "value") or it): key_of(it) for it in parts}
        names = [name for name in taken if re.fullmatch(r"[\w$]+", name)]
        for name in names:
            binding = self._locals[name]
            binding.node, binding.target, binding.key, binding.is_type = declarator, value, taken[name], False
        return names

    def _define(self, binding: Binding, node: Node) -> Binding:
        """Add a declaration to the binding. TypeScript merges those that have one name."""
        body = field(node, "body")
        if node.type in _CLASSES:
            self._class(binding, node)
        elif node.type in (*FUNCTIONS, *_SIGNATURES):
            binding.kind = BindingKind.FUNCTION
            _add_signature(binding, node)
        elif node.type == "enum_declaration":
            binding.kind, binding.is_type = BindingKind.ENUM, _has(node, "const")
            binding.members |= {
                key_of(it): Binding(self._path, it, BindingKind.DATA) for it in parts_of(body)
            }
        elif node.type in ("internal_module", "module") and body:
            is_ambient = self._is_ambient or bool(node.parent and node.parent.type == "ambient_declaration")
            binding.members |= (
                _ScopeReader(self._path, is_ambient=is_ambient, exports_all=is_ambient).read(body).members
            )
            if binding.kind is BindingKind.UNKNOWN:
                binding.kind = BindingKind.MODULE
                binding.is_type = all(it.is_type for it in binding.members.values())
        return binding

    def _class(self, binding: Binding, node: Node) -> None:
        instance = binding.members[PROTOTYPE] = Binding(self._path, node, BindingKind.INSTANCE)
        binding.kind = BindingKind.CLASS
        heritage = (it for each in parts_of(node) if each.type == "class_heritage" for it in parts_of(each))
        for parent in (
            self._value(field(it, "value") or it) for it in heritage if it.type != "implements_clause"
        ):
            binding.parents.append(parent)
            instance.parents.append(self._link(None, parent, PROTOTYPE))
        for member in parts_of(field(node, "body")):
            named = field(member, "name") or field(member, "property")
            if text_of(named) == "constructor":
                _add_signature(binding, member)
                instance.members = self._set_by(member) | instance.members
            elif named and named.type in ("property_identifier", "string"):
                self._member(binding if _has(member, "static") else instance, key_of(named), member)
        if not (binding.signatures or binding.parents):
            binding.signatures.append(node)

    def _member(self, owner: Binding, name: str, node: Node) -> None:
        is_field, value = node.type.endswith("field_definition"), field(node, "value")
        binding = owner.members.setdefault(name, Binding(self._path, node))
        binding.is_private = _is_private(node)
        is_on_instances = owner.kind is BindingKind.INSTANCE
        binding.is_type = (is_on_instances or value is None) if is_field else _has(node, "abstract")
        if is_field and value and value.type in FUNCTIONS and not field(node, "type"):
            self._define(binding, value)
        elif not (is_field or _has(node, "get") or _has(node, "set")):
            self._define(binding, node)

    def _set_by(self, constructor: Node) -> dict[str, Binding]:
        """Return the fields that a constructor's parameters declare, and those that it assigns."""
        declared = {
            text_of(field(it, "pattern")): Binding(self._path, it, is_type=True, is_private=_is_private(it))
            for it in parts_of(field(constructor, "parameters"))
            if _has(it, "accessibility_modifier") or _has(it, "readonly")
        }
        is_typed = self._path.endswith(("ts", "tsx"))
        assigned = () if is_typed else re.findall(r"\bthis\.([\w$]+)\s*=[^=]", text_of(constructor))
        return {name: Binding(self._path, constructor, is_type=True) for name in assigned} | declared

    def _value(self, node: Node | None, depth: int = 0) -> Binding:
        if node is None or depth > _DEEPEST:
            return Binding(self._path, node)
        if node.type in _AROUND_A_VALUE or text_of(callee_of(node)) == "Object.freeze":
            return self._value(next(iter(arguments_of(node) or parts_of(node)), None), depth + 1)
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._link(node, self._locals[text_of(node)])
        if node.type == "member_expression":
            owner = self._value(field(node, "object"), depth + 1)
            return self._link(node, owner, text_of(field(node, "property")))
        if node.type == "assignment_expression":
            return self._assign(node, self._value(field(node, "right"), depth + 1))
        if node.type == "object":
            return self._object(node, depth)
        if node.type == "call_expression":
            return self._call(node, depth)
        return self._define(
            Binding(self._path, node, BindingKind.DATA if kind_of(node) else BindingKind.UNKNOWN), node
        )

    def _call(self, call: Node, depth: int) -> Binding:
        callee, arguments = text_of(callee_of(call)), arguments_of(call)
        if callee == "require" and arguments and (source := string_value(arguments[0])):
            return self._link(call, source)
        if callee == "Object.assign" and arguments:
            first, *others = (self._value(it, depth + 1) for it in arguments)
            _nearest(first).parents += others
            return first
        return Binding(self._path, call)

    def _object(self, node: Node, depth: int) -> Binding:
        found = Binding(self._path, node, BindingKind.OBJECT)
        for part in parts_of(node):
            if part.type == "spread_element":
                found.parents.append(self._value(parts_of(part)[0], depth + 1))
            elif key_of(part).startswith("["):
                found.parents.append(Binding(self._path))
            elif part.type == "method_definition":
                self._member(found, key_of(part), part)
            else:
                found.members[key_of(part)] = self._value(field(part, "value") or part, depth + 1)
        return found

    def _assign(self, assignment: Node, value: Binding) -> Binding:
        left = field(assignment, "left")
        if left and left.type == "identifier":
            self._locals[text_of(left)].target, self._locals[text_of(left)].key = value, ""
        elif left and (name := string_value(field(left, "index")) or text_of(field(left, "property"))):
            _nearest(self._value(field(left, "object"))).members[name] = self._link(assignment, value)
        return value


def _nearest(binding: Binding, depth: int = 0) -> Binding:
    """Follow links as far as they lead within the file, to what an assignment alters."""
    if not isinstance(binding.target, Binding) or depth > _DEEPEST:
        return binding
    owner = _nearest(binding.target, depth + 1)
    if not binding.key:
        return owner
    if binding.key == PROTOTYPE:
        owner.members.setdefault(PROTOTYPE, Binding(binding.path, owner.node, BindingKind.INSTANCE))
    member = owner.members.get(binding.key)
    return _nearest(member, depth + 1) if member and owner is not binding else binding


def _add_signature(binding: Binding, node: Node) -> None:
    """Note one way to call it. Callers see a function's overloads, and not the implementation after them."""
    if node.type in _SIGNATURES or not any(it.type in _SIGNATURES for it in binding.signatures):
        binding.signatures.append(node)


def _has(node: Node, token: str) -> bool:
    return any(it.type == token for it in node.children)


def _is_private(member: Node) -> bool:
    return any(it.type == "accessibility_modifier" and text_of(it) != "public" for it in member.children)

"""Find the values at which the changed code itself turns one way or the other."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from pdks_verify.languages.python.analysis.modules import Module, bound_by, last_name, module_in
from pdks_verify.languages.python.analysis.shapes import own_parts, statements
from pdks_verify.languages.python.analysis.targets import Targets

_PLANNING_SHARE = 0.1
_COMPARING_CALLS = ("min", "max", "startswith", "endswith")
_FALSE_VALUES: tuple[object, ...] = (None, 0, "", [], {}, ())
_DEEPEST_CONSTANT = 4


@dataclass
class Boundaries:
    """The values and lengths that some code compares its input with."""

    values: list[object] = field(default_factory=list)
    """Those of edited lines first."""
    lengths: list[int] = field(default_factory=list)

    def includes(self, value: object) -> bool:
        if isinstance(value, str | bytes | list | tuple | set | dict) and len(value) in self.lengths:
            return True
        return isinstance(value, bool) or value in self.values


def boundaries_of(targets: Targets) -> Boundaries:
    snapshot, constants = targets.snapshot, _constants(targets.library)
    edited, others = Boundaries(), Boundaries()
    for target in targets.budget.deadline(_PLANNING_SHARE).until(targets.all):
        for module, lines in (
            (module_in(snapshot.head, target.path), target.edited),
            (targets.origin(target), target.old_edited),
        ):
            for definition in module.named(target.symbol):
                for statement in statements(definition.node):
                    found = boundaries_in(statement, constants, module, is_edited=statement.lineno in lines)
                    (edited if statement.lineno in lines else others).values.extend(found.values)
                    edited.lengths.extend(found.lengths)
    distinct = {repr(value): value for value in (*edited.values, *others.values)}
    return Boundaries(list(distinct.values()), list(dict.fromkeys(edited.lengths)))


def boundaries_in(
    statement: ast.stmt, constants: dict[str, ast.expr], module: Module, *, is_edited: bool
) -> Boundaries:
    """Return what a statement compares with.

    Tests of truth and of length are everywhere, so only those that the change edited count.
    """
    found = Boundaries()
    nodes = [statement, *(node for part in own_parts(statement) for node in ast.walk(part))]
    for node in nodes:
        operands = _compared_by(node)
        values = [value for each in operands for value in _values_of(each, constants, module)]
        if not any(isinstance(each, ast.Call) and last_name(each) == "len" for each in operands):
            found.values += [near for value in values for near in _with_neighbours(value)]
        elif is_edited:
            found.lengths += [value for value in values if isinstance(value, int)]
        if is_edited and any(isinstance(each, ast.Name | ast.Attribute) for each in _tested_for_truth(node)):
            found.values += _FALSE_VALUES
    return found


def _compared_by(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare():
            return [node.left, *node.comparators]
        case ast.Call() if last_name(node) in _COMPARING_CALLS:
            return node.args
        case ast.Call(func=ast.Attribute(value=table, attr="get")) | ast.Subscript(value=table):
            return [table]
        case ast.Match():
            patterns = (each for case in node.cases for each in ast.walk(case.pattern))
            return [each.value for each in patterns if isinstance(each, ast.MatchValue)]
    return []


def _tested_for_truth(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.If() | ast.IfExp() | ast.While():
            return [node.test]
        case ast.BoolOp():
            return node.values
        case ast.UnaryOp(op=ast.Not()):
            return [node.operand]
    return []


def _values_of(
    node: ast.expr, constants: dict[str, ast.expr], module: Module, depth: int = 0
) -> Iterator[object]:
    """Yield a literal's value, or the items or keys of a collection, also through a constant's name."""
    inner: list[ast.expr | None] = []
    match node:
        case ast.Constant():
            yield node.value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            yield -number
        case ast.List() | ast.Tuple() | ast.Set():
            inner += node.elts
        case ast.Dict():
            inner += node.keys
        case ast.Name() | ast.Attribute():
            own = (_assigned_by(each) for each in module.binders.get(last_name(node), ()))
            inner += list(filter(None, own)) or [constants.get(last_name(node))]
    for each in filter(None, inner if depth < _DEEPEST_CONSTANT else ()):
        yield from _values_of(each, constants, module, depth + 1)


def _with_neighbours(value: object) -> list[object]:
    return [value, value + 1, value - 1] if type(value) is int else [value]


def _constants(library: list[Module]) -> dict[str, ast.expr]:
    """Return the values of the names in capitals that modules and classes define."""
    scopes: list[ast.Module | ast.ClassDef] = []
    for module in reversed(library):
        scopes += [module.node, *module.classes.values()]
    return {
        name: value
        for scope in scopes
        for node in scope.body
        if (value := _assigned_by(node))
        for name in bound_by(node)
        if name.isupper()
    }


def _assigned_by(node: ast.stmt) -> ast.expr | None:
    return node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None

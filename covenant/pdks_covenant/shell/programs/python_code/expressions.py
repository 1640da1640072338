"""Evaluate expressions where the code decides their values, and record the effects of their calls."""

from __future__ import annotations

import _ast as ast

from pdks_covenant.shell import limits
from pdks_covenant.shell.programs.python_code import values
from pdks_covenant.shell.programs.python_code.effects import PATH_METHODS, apply_effect
from pdks_covenant.shell.programs.python_code.values import FolderListing, Name, Path, Walk, text_of
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.shell.call import ProgramCall


def children_of(node: ast.AST) -> list[ast.AST]:
    fields = [getattr(node, field, None) for field in node._fields]
    flat = [child for field in fields for child in (field if isinstance(field, list) else [field])]
    return [child for child in flat if isinstance(child, ast.AST)]


class Evaluator:
    """Evaluates the expressions of one Python program."""

    def __init__(self, call: ProgramCall, argv: list[str]) -> None:
        self.call = call
        self.names: dict[str, object] = {"__name__": "__main__", "__file__": argv[0]}
        self.listed: set[str] | None = None
        """The names bound inside a loop over files."""
        self._argv = argv

    def run_function(
        self, function: ast.FunctionDef, args: list[object], keywords: dict[str, object]
    ) -> None:
        raise NotImplementedError

    def bind(self, target: ast.expr | None, value: object) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
            if self.listed is not None:
                self.listed.add(target.id)
        elif isinstance(target, ast.Subscript) and isinstance(whole := self.value(target.value), list):
            whole[:] = value if isinstance(value, list) and isinstance(target.slice, ast.Slice) else [UNKNOWN]
        elif isinstance(target, ast.Tuple | ast.List):
            items = value if isinstance(value, list) and len(value) == len(target.elts) else None
            for at, element in enumerate(target.elts):
                self.bind(element, items[at] if items else UNKNOWN)

    def items(self, value: object) -> Iterator[object]:
        known = list(value) if isinstance(value, list | dict) else [UNKNOWN]
        for count, item in enumerate(value.steps(self.call) if isinstance(value, Walk) else known):
            self.call.shell.budget.spend()
            if count >= limits.LOOP_ROUNDS or self.call.shell.budget.is_low():
                yield UNKNOWN
                return
            yield item

    def value(self, node: ast.AST | None) -> object:
        self.call.shell.budget.spend(0)
        if node is None:
            return UNKNOWN
        if method := getattr(self, "_" + type(node).__name__.lower(), None):
            return method(node)
        for child in children_of(node):
            self.value(child)
        return UNKNOWN

    def _constant(self, node: ast.Constant) -> object:
        return node.value

    def _name(self, node: ast.Name) -> object:
        return self.names.get(node.id, Name(node.id))

    def _list(self, node: ast.List | ast.Tuple | ast.Set) -> object:
        return [self.value(element) for element in node.elts]

    _tuple = _set = _list

    def _dict(self, node: ast.Dict) -> object:
        return {
            text_of(self.value(key)): self.value(item)
            for key, item in zip(node.keys, node.values, strict=True)
        }

    def _joinedstr(self, node: ast.JoinedStr) -> object:
        return _bounded("".join(text_of(self.value(piece)) for piece in node.values))

    def _formattedvalue(self, node: ast.FormattedValue) -> object:
        value = self.value(node.value)
        return value if node.format_spec is None and node.conversion == -1 else UNKNOWN

    def _binop(self, node: ast.BinOp) -> object:
        left, right = self.value(node.left), self.value(node.right)
        if isinstance(node.op, ast.Div) and isinstance(left, Path):
            return Path(_bounded(Path(left, right).text))
        if isinstance(node.op, ast.Add) and isinstance(left, str):
            return _bounded(left + text_of(right))
        return UNKNOWN

    def _boolop(self, node: ast.BoolOp) -> object:
        decisive, in_doubt = isinstance(node.op, ast.Or), False
        for operand in node.values:
            value = self.value(operand)
            if value is decisive:
                return UNKNOWN if in_doubt and decisive else decisive
            in_doubt |= not isinstance(value, bool)
        return UNKNOWN if in_doubt else not decisive

    def _unaryop(self, node: ast.UnaryOp) -> object:
        value = self.value(node.operand)
        return not value if isinstance(node.op, ast.Not) and isinstance(value, bool) else UNKNOWN

    def _compare(self, node: ast.Compare) -> object:
        left, right, *more = map(self.value, (node.left, *node.comparators))
        operator = node.ops[0]
        sides = [left, *(right if isinstance(right, list) else [right])]
        if more or not all(isinstance(side, str) and is_known(side) for side in sides):
            return UNKNOWN
        if isinstance(operator, ast.Eq | ast.NotEq):
            return (left == right) == isinstance(operator, ast.Eq)
        if isinstance(operator, ast.In | ast.NotIn) and isinstance(right, str | list):
            return (text_of(left) in right) == isinstance(operator, ast.In)
        return UNKNOWN

    def _subscript(self, node: ast.Subscript) -> object:
        items, index = self.value(node.value), self.value(node.slice)
        if isinstance(items, Name) and items.dotted == "os.environ":
            return text_of(self.call.exported().get(text_of(index)))
        if isinstance(items, list) and isinstance(node.slice, ast.Slice) and node.slice.upper is None:
            start = self.value(node.slice.lower)
            return items[start:] if isinstance(start, int) and node.slice.step is None else UNKNOWN
        return (
            items[index]
            if isinstance(items, list) and isinstance(index, int) and index < len(items)
            else UNKNOWN
        )

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> object:
        first, *others = node.generators
        results = FolderListing()
        for item in self.items(self.value(first.iter)):
            self.bind(first.target, item)
            for other in others:
                self.value(other.iter)
                self.bind(other.target, UNKNOWN)
            conditions = [self.value(condition) for condition in first.ifs]
            if not all(isinstance(holds, bool) for holds in conditions):
                self.bind(first.target, UNKNOWN)
            if not any(holds is False for holds in conditions):
                results.append(self.value(node.elt))
        return results

    _generatorexp = _setcomp = _listcomp

    def _attribute(self, node: ast.Attribute) -> object:
        return self._member(self.value(node.value), node.attr)

    def _member(self, owner: object, name: str) -> object:
        if isinstance(owner, Name):
            return (
                list(self._argv)
                if (owner.dotted, name) == ("sys", "argv")
                else Name(f"{owner.dotted}.{name}")
            )
        return values.path_attribute(owner, name) if isinstance(owner, Path) else UNKNOWN

    def _call(self, node: ast.Call) -> object:
        method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        owner = self.value(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        args = [self.value(argument) for argument in node.args]
        keywords = {keyword.arg or "": self.value(keyword.value) for keyword in node.keywords}
        if isinstance(owner, Name):
            name = f"{owner.dotted}.{method}" if method else owner.dotted
            apply_effect(self.call, name, args, keywords)
            return values.function_value(self.call, name, args)
        if isinstance(owner, ast.FunctionDef):
            self.run_function(owner, args, keywords)
            return UNKNOWN
        if any(isinstance(argument, ast.FunctionDef) for argument in args):
            self.call.unknown()
        return self._method(owner, method, args, keywords)

    def _method(self, owner: object, method: str, args: list[object], keywords: dict[str, object]) -> object:
        # `replace` with two arguments belongs to strings.
        if method in PATH_METHODS and (method != "replace" or len(args) == 1):
            apply_effect(self.call, PATH_METHODS[method], [owner, *args], keywords)
        elif isinstance(owner, Path):
            return values.path_method_value(self.call, owner, method, args)
        elif isinstance(owner, str):
            return values.string_method_value(owner, method, args)
        elif isinstance(owner, dict) and method == "items":
            return [list(pair) for pair in owner.items()]
        elif isinstance(owner, list) and method in ("append", "extend", "insert"):
            owner.append(args[0] if method == "append" and args else UNKNOWN)
        elif isinstance(owner, list) and method == "remove":
            owner[:] = [item for item in owner if item not in args]
        return UNKNOWN


def _bounded(text: str) -> str:
    return text if len(text) <= limits.PATH_LENGTH else UNKNOWN

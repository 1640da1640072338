"""Follow statements: which of them run, and what the names hold."""

from __future__ import annotations

import _ast as ast  # The `ast` module adds only helpers, and costs several times as much to import.
import warnings

from pdks_covenant.shell import limits
from pdks_covenant.shell.programs.python_code.expressions import Evaluator, children_of
from pdks_covenant.shell.programs.python_code.values import FolderListing, Name, Walk
from pdks_covenant.shell.unknowns import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_HARMLESS_MODULES = (
    "argparse ast base64 collections csv datetime decimal difflib fileinput fnmatch functools glob "
    "hashlib io itertools json math operator os pathlib platform pprint random re secrets shutil "
    "statistics string struct subprocess sys textwrap time tomllib typing unicodedata uuid yaml"
)


def follow(call: ProgramCall, code: str, argv: list[str]) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = compile(code, "<inline>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        assert isinstance(module, ast.Module)
        _Runner(call, argv).block(module.body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        call.unknown()


class _Runner(Evaluator):
    def __init__(self, call: ProgramCall, argv: list[str]) -> None:
        super().__init__(call, argv)
        self._running: list[ast.FunctionDef] = []

    def block(self, statements: list[ast.stmt]) -> bool:
        """Run the statements, and return whether they run to their end."""
        return all(self._statement(statement) for statement in statements)

    def _statement(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Import | ast.ImportFrom):
            self._import(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            self._assign(node)
        elif isinstance(node, ast.FunctionDef):
            self.names[node.name] = node
        elif isinstance(node, ast.If):
            return self._if(node)
        elif isinstance(node, ast.For):
            self._for(node)
        elif isinstance(node, ast.With):
            for item in node.items:
                self.bind(item.optional_vars, self.value(item.context_expr))
            return self.block(node.body)
        else:
            self._others(node)
        return not isinstance(node, ast.Return | ast.Continue | ast.Break | ast.Raise)

    def _others(self, node: ast.AST) -> None:
        if isinstance(node, ast.ClassDef | ast.AsyncFunctionDef):
            self.call.unknown()
            return
        for child in children_of(node):
            if isinstance(child, ast.stmt):
                self._statement(child)
            elif isinstance(child, ast.expr):
                self.value(child)
            else:
                self._others(child)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            whole = alias.name if isinstance(node, ast.Import) else f"{node.module}.{alias.name}"
            package = whole.partition(".")[0]
            is_whole = alias.asname or isinstance(node, ast.ImportFrom)
            self.names[alias.asname or alias.name.partition(".")[0]] = Name(whole if is_whole else package)
            if package not in _HARMLESS_MODULES.split() or alias.name == "*":
                self.call.unknown()

    def _assign(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> None:
        value = self.value(node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            self.bind(target, UNKNOWN if isinstance(node, ast.AugAssign) else value)

    def _for(self, node: ast.For) -> None:
        items, outer = self.value(node.iter), self.listed
        if outer is None and isinstance(items, FolderListing | Walk):
            self.listed = set()
        for item in self.items(items):
            self.bind(node.target, item)
            self.block(node.body)
        self.listed = outer

    def _if(self, node: ast.If) -> bool:
        holds = self.value(node.test)
        if isinstance(holds, bool):
            return self.block(node.body if holds else node.orelse)
        # The test picks among the files by something that we cannot see, such as their content.
        self.names.update(dict.fromkeys(self.listed or (), UNKNOWN))
        return any([self.block(node.body), self.block(node.orelse)])

    def run_function(
        self, function: ast.FunctionDef, args: list[object], keywords: dict[str, object]
    ) -> None:
        if function in self._running or len(self._running) > limits.NESTING:
            self.call.unknown()
            return
        outer = self.names
        parameters = [parameter.arg for parameter in function.args.args]
        defaults = dict(zip(parameters[::-1], map(self.value, function.args.defaults[::-1]), strict=False))
        given = dict(zip(parameters, args, strict=False))
        self.names = {**outer, **dict.fromkeys(parameters, UNKNOWN), **defaults, **given, **keywords}
        self._running.append(function)
        self.block(function.body)
        self._running.pop()
        self.names = outer

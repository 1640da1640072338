"""Where code and documented examples refer to a name, following their imports to tell whose name it is."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from textwrap import dedent

from pdks_core.git.objects import Tree
from pdks_verify.api.uses import current_lines, is_manual
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.python.analysis.modules import Function, Module, mentioned, module_in, parse
from pdks_verify.languages.python.api.signatures import CallShape

_PROMPT = re.compile(r"^(\s*)(>>>|\.\.\.)( |$)")
_GUARD = re.compile(r"TYPE_CHECKING|hasattr|version|raises|suppress", re.IGNORECASE)
_LONGEST_EXAMPLE = 12
_MOST_FILES = 5000


@dataclass(frozen=True)
class Use:
    """One place where code or a document uses a public name."""

    dotted: str
    """`shop.Cart().add` for a method of an instance."""
    path: str
    lines: range
    shape: CallShape | None = None
    is_example: bool = False


def uses_in(tree: Tree, words: Iterable[str], deadline: Deadline) -> list[Use]:
    """Return the uses in the files that hold one of these words."""
    wanted = set(words)
    found: list[Use] = []
    paths = [path for path in tree.entries if path.endswith(".py") or is_manual(path)]
    for path in deadline.until(paths[:_MOST_FILES]):
        if not wanted.isdisjoint(re.findall(r"\w+", text := tree.text(path) or "")):
            found += (
                uses_in_module(module_in(tree, path)) if path.endswith(".py") else uses_in_prose(path, text)
            )
    return found


def uses_in_module(module: Module) -> list[Use]:
    code = _Scope(module, module.node.body)
    prompted = [line if _PROMPT.match(line) else "" for line in module.text.split("\n")]
    examples = _Scope(module, list(_examples(prompted)), around=code)
    return [*code.uses(is_example=False), *examples.uses(is_example=True)]


def uses_in_prose(path: str, text: str) -> list[Use]:
    scope, is_current = _Scope(Module(path, "", ""), list(_examples(text.split("\n")))), current_lines(text)
    return [use for use in scope.uses(is_example=True) if is_current(use.lines.start)]


def _examples(lines: list[str]) -> Iterator[ast.stmt]:
    """Yield a text's statements that call or import. Prose hardly ever parses as one."""
    bare, index = [_PROMPT.sub(r"\1", line) for line in lines], 0
    while index < len(bare):
        start, index = index, index + 1
        if not re.match(
            r"\s*(from |import |[\w., ]+= *[\w.]+\(|[\w.]+\(|(for|with|if|try|assert)\b)", bare[start]
        ):
            continue
        for stop in range(index, min(start + _LONGEST_EXAMPLE, len(bare)) + 1):
            if parsed := parse(dedent("\n".join(bare[start:stop]))):
                yield from ast.increment_lineno(parsed, start).body
                index = stop
                break


class _Scope:
    """One for a whole file. A name that is bound in two ways anywhere in it means nothing for sure."""

    def __init__(self, module: Module, body: list[ast.stmt], around: "_Scope | None" = None) -> None:
        self._module, self._around = module, around
        self._sure = list(_unguarded(body))
        self._bindings = Counter(name for node in body for each in ast.walk(node) for name in _bound(each))
        imports = [pair for node in self._sure for pair in self._imported(node)]
        self._wildcards = [meant.removesuffix(".*") for name, meant in imports if name == "*"]
        meanings = imports + [
            (node.name, f"{module.name}.{node.name}")
            for node in body
            if isinstance(node, Function | ast.ClassDef)
        ]
        self._meaning = self._unanimous(meanings)
        self._meaning |= self._unanimous(
            (node.targets[0].id, made[0])
            for node in self._sure
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
            if isinstance(node.value, ast.Call) and (made := self._dotted(node.value))
        )

    def _unanimous(self, meanings: Iterable[tuple[str, str]]) -> dict[str, str]:
        return {name: meant for (name, meant), n in Counter(meanings).items() if n == self._bindings[name]}

    def _imported(self, node: ast.AST) -> Iterator[tuple[str, str]]:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, f"{self._module.absolute(node)}.{alias.name}"
        elif isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)

    def _dotted(self, node: ast.AST) -> list[str]:
        if isinstance(node, ast.Attribute):
            return [f"{each}.{node.attr}" for each in self._dotted(node.value)]
        if isinstance(node, ast.Call):
            return [f"{each}()" for each in self._dotted(node.func)]
        if not isinstance(node, ast.Name) or node.id in self._bindings:
            return [self._meaning[node.id]] if isinstance(node, ast.Name) and node.id in self._meaning else []
        if self._around:
            return self._around._dotted(node)
        if hasattr(builtins, node.id):
            return []
        homes = self._wildcards or [self._module.name]
        return [f"{homes[0]}.{node.id}".lstrip(".")] if len(homes) == 1 else []

    def uses(self, *, is_example: bool) -> Iterator[Use]:
        for node in self._sure:
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                names = [meant for _, meant in self._imported(node)]
            elif isinstance(node, ast.Call | ast.Attribute | ast.Name):
                names = self._dotted(node.func if isinstance(node, ast.Call) else node)
            else:
                continue
            lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            yield from (Use(name, self._module.path, lines, _shape(node), is_example) for name in names)


def _unguarded(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """Yield the nodes, without annotations or code that is ready for a name to be missing."""
    pending: list[ast.AST] = list(reversed(body))
    while pending:
        node = pending.pop()
        tests = [node.test] if isinstance(node, ast.If | ast.IfExp) else getattr(node, "items", [])
        is_guard = any(_GUARD.search(name) for test in tests for name in mentioned(test))
        if not is_guard and not (isinstance(node, ast.Try) and node.handlers):
            yield node
            notes = (getattr(node, "annotation", None), getattr(node, "returns", None))
            pending += reversed([child for child in ast.iter_child_nodes(node) if child not in notes])


def _bound(node: ast.AST) -> list[str]:
    if isinstance(node, ast.alias):
        return [node.asname or node.name.partition(".")[0]]
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    name = node.arg if isinstance(node, ast.arg) else getattr(node, "name", None)
    return [name] if isinstance(name, str) else []


def _shape(node: ast.AST) -> CallShape | None:
    if not isinstance(node, ast.Call) or any(isinstance(each, ast.Starred) for each in node.args):
        return None
    keywords = tuple(each.arg or "" for each in node.keywords)
    return CallShape(len(node.args), keywords) if all(keywords) else None

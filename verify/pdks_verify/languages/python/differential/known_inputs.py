"""Decide whether a commit's type covers an input: a test or an example gives it, or the code's boundaries."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pdks_verify.languages.python.analysis.modules import last_name
from pdks_verify.languages.python.differential.boundaries import Boundaries
from pdks_verify.languages.python.differential.catalogue import Catalogue
from pdks_verify.languages.python.differential.steps import is_literal, read_steps

_LONGEST_LITERAL = 200


@dataclass(frozen=True)
class _Step:
    """A step's expression, and the literals that its variables stand for."""

    node: ast.AST
    literals: dict[str, ast.expr]

    def resolved(self, node: ast.AST) -> ast.AST:
        return self.literals.get(node.id, node) if isinstance(node, ast.Name) else node


class KnownInputs:
    """The inputs that a commit's type covers: those of tests, examples and the code's boundaries."""

    def __init__(self, boundaries: Boundaries, catalogue: Catalogue) -> None:
        self._boundaries, self._catalogue = boundaries, catalogue
        self._real: dict[tuple[str, ...], list[_Step]] = {}
        self._answers: dict[tuple[str, ...], bool] = {}

    def learn(self, sources: tuple[str, ...]) -> None:
        """Remember a script that a test or an example runs."""
        if sources not in self._real:
            self._real[sources] = _without_literal_variables(sources)
            self._answers.clear()

    def covers(self, sources: tuple[str, ...]) -> bool:
        if sources not in self._answers:
            steps = _without_literal_variables(sources)
            self._answers[sources] = self._is_direct_call(steps) or any(
                self._is_part_of(steps, real) for real in self._real.values()
            )
        return self._answers[sources]

    def at_boundaries(self, sources: Sequence[str]) -> Iterator[list[str]]:
        """Yield the script with one value moved to a boundary, for each value and each boundary."""
        steps = read_steps(sources)
        sites = [(n, it.node) for n, step in enumerate(steps) for it in step.sites if is_literal(it.node)]
        given = [(index, node, _value(node)) for index, node in reversed(sites)]

        def edited(index: int, node: ast.expr, value: object) -> list[str]:
            return [*sources[:index], steps[index].replacing(node, repr(value)), *sources[index + 1 :]]

        for length in (length for length in self._boundaries.lengths if length < _LONGEST_LITERAL):
            for index, node, old in given:
                if isinstance(old, str | bytes | list | tuple):
                    yield edited(index, node, (old * length)[:length])
        for value in self._boundaries.values:
            yield from (edited(index, node, value) for index, node, old in given if _is_alike(old, value))

    def _is_part_of(self, steps: list[_Step], real: list[_Step]) -> bool:
        """Return whether the steps are part of a known script.

        Steps may be left out, but not added, repeated or reordered.
        """
        rest = iter(real)
        return all(any(self._is_same(step, step.node, it, it.node) for it in rest) for step in steps)

    def _is_same(self, step: _Step, node: object, real: _Step, known: object) -> bool:
        """Compare two syntax trees, of which the first may have a boundary in the place of any value."""
        if isinstance(node, list) and isinstance(known, list):
            pairs = zip(node, known, strict=False)
            return len(node) == len(known) and all(self._is_same(step, a, real, b) for a, b in pairs)
        if not (isinstance(node, ast.AST) and isinstance(known, ast.AST)):
            return type(node) is type(known) and node == known
        node, known = step.resolved(node), real.resolved(known)
        if self._is_boundary(node) and isinstance(known, ast.expr) and is_literal(known):
            return True
        if isinstance(node, ast.Call) and isinstance(known, ast.Call):
            named = {each.arg: each.value for each in known.keywords}
            return self._is_same(step, [node.func, *node.args], real, [known.func, *known.args]) and all(
                self._is_boundary(step.resolved(it.value))
                or self._is_same(step, it.value, real, named.get(it.arg))
                for it in node.keywords
            )
        return type(node) is type(known) and all(
            self._is_same(step, getattr(node, name, None), real, getattr(known, name, None))
            for name in node._fields
        )

    def _is_direct_call(self, steps: list[_Step]) -> bool:
        """Return whether it calls one function, or makes an object and uses it once, with only boundaries."""
        calls = [(step, it) for step in steps for it in ast.walk(step.node) if isinstance(it, ast.Call)]
        uses = [call for _, call in calls if last_name(call) not in self._catalogue.classes]
        arguments = [
            step.resolved(argument)
            for step, call in calls
            for argument in (*call.args, *(each.value for each in call.keywords))
        ]
        return (
            len(uses) <= 1
            and all(isinstance(step.node, ast.Call | ast.Attribute) for step in steps)
            and all(self._catalogue.callee(call) is not None for _, call in calls)
            and all(isinstance(each, ast.Call) or self._is_boundary(each) for each in arguments)
        )

    def _is_boundary(self, node: ast.AST) -> bool:
        return isinstance(node, ast.expr) and is_literal(node) and self._boundaries.includes(_value(node))


def _without_literal_variables(sources: Sequence[str]) -> list[_Step]:
    """Read `x = 1; y = f(x)` as `f(1)`, since naming a value makes no other input of it."""
    steps: list[_Step] = []
    literals: dict[str, ast.expr] = {}
    for step in (step for step in read_steps(sources) if not step.is_import):
        node = step.node
        is_naming = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        value = (
            node.value if isinstance(node, ast.Expr) or (isinstance(node, ast.Assign) and is_naming) else node
        )
        if is_naming and isinstance(value, ast.expr) and is_literal(value):
            literals = literals | dict.fromkeys(step.binds, value)
        else:
            steps.append(_Step(value, literals))
            literals = {name: each for name, each in literals.items() if name not in step.binds}
    return steps


def _value(literal: ast.expr) -> object:
    try:
        return ast.literal_eval(literal)
    except (ValueError, TypeError):
        return literal


def _is_alike(old: object, new: object) -> bool:
    return type(old) is type(new) or {type(old), type(new)} == {int, float}

"""Smaller scripts. Values get shorter but are never emptied or zeroed, which could make an input illegal."""

import ast
from collections.abc import Iterator, Sequence

from pdks_verify.languages.python.analysis.modules import last_name
from pdks_verify.languages.python.differential.steps import ScriptStep, container, operand, read_steps
from pdks_verify.languages.python.differential.values import TOKEN

_SHORT_TEXT = 6
_WRAPPERS = ("iter", "list", "tuple", "int", "Iterable", "copy", "deepcopy")


def simpler(sources: Sequence[str], last: int) -> Iterator[list[str]]:
    """Yield simpler versions of the steps. `last` is the step that shows the difference."""
    yield list(sources[: last + 1])
    steps = read_steps(sources)
    for index, step in enumerate(steps):
        before, after = list(sources[:index]), list(sources[index + 1 :])
        if not any(step.binds & later.uses for later in steps[index + 1 :]) or step.is_import:
            yield before + after
        if inlined := _inlined(step, steps[index + 1 :]):
            yield before + inlined
        if not step.source.startswith("class I") and not _is_helper_of(step, steps[: last + 1][-1]):
            yield from ([*before, smaller, *after] for smaller in _smaller(step))


def _is_helper_of(step: ScriptStep, shown: ScriptStep) -> bool:
    """Return whether the step defines a helper that the differing step calls.

    The title names it, so it must stay what the reader knows by that name.
    """
    is_plain = isinstance(step.node, ast.FunctionDef) and not step.node.decorator_list
    return is_plain and not step.binds.isdisjoint(map(last_name, shown.calls))


def _inlined(step: ScriptStep, later: list[ScriptStep]) -> list[str] | None:
    if not (isinstance(step.node, ast.Assign) and isinstance(step.node.targets[0], ast.Name)):
        return None
    name = step.node.targets[0].id
    uses = [(each, it) for each in later for it in each.nodes if isinstance(it, ast.Name) and it.id == name]
    if len(uses) != 1 or uses[0][0].is_definition or "f'" in uses[0][0].source:
        return None
    (user, node), value = uses[0], step.text(step.node.value)
    is_argument = any(site.node is node for site in user.sites) or user.source == name
    return [
        each.replacing(node, value if is_argument else operand(value)) if each is user else each.source
        for each in later
    ]


def _smaller(step: ScriptStep) -> Iterator[str]:
    for call in step.calls:
        arguments = step.arguments(call)
        for index in range(max(len(call.args) - 1, 0), len(arguments)):
            yield step.with_arguments(call, arguments[:index] + arguments[index + 1 :])
        if len(arguments) == 1 and call.args and last_name(call) in _WRAPPERS:
            yield step.replacing(call, arguments[0])
    for node in (site.node for site in step.sites):
        if items := step.items(node):
            yield from (step.replacing(node, container(node, part)) for part in _parts(items))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) > _SHORT_TEXT:
            pieces = node.value.splitlines(keepends=True), TOKEN.findall(node.value)
            yield from (step.replacing(node, repr("".join(part))) for each in pieces for part in _parts(each))
    if step.is_definition:
        yield from _thinner(step)


def _parts(items: list[str]) -> Iterator[list[str]]:
    """Yield the items without a half, a quarter, and so on."""
    width = len(items) // 2
    while width and len(items) / width <= 24:
        yield from (
            items[:start] + items[start + width :] for start in range(0, len(items), max(width // 2, 1))
        )
        width //= 2


def _thinner(step: ScriptStep) -> Iterator[str]:
    lines = step.source.split("\n")
    for node in step.nodes:
        inner: list[ast.stmt | ast.expr] = [*getattr(node, "decorator_list", ())]
        inner += [node] if isinstance(node, ast.stmt) and node is not step.node else []
        for each in inner:
            yield "\n".join(lines[: each.lineno - 1] + lines[each.end_lineno :])

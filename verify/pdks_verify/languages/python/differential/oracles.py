"""Find a doctest or a return type that still promises what base gave."""

import ast
from collections.abc import Sequence

from pdks_verify.claims import Quote
from pdks_verify.differential.difference import PRINTED, Difference, DifferenceKind
from pdks_verify.languages.python.analysis.modules import Definition, last_name
from pdks_verify.languages.python.differential import hints
from pdks_verify.languages.python.differential.dialect import DIALECT
from pdks_verify.languages.python.differential.examples import DoctestExample
from pdks_verify.languages.python.differential.steps import read_step


def promise_for(
    difference: Difference, examples: Sequence[DoctestExample], entries: Sequence[Definition]
) -> Quote | None:
    if difference.after.variable or difference.pair.script.is_own:
        return None
    source = difference.pair.script.steps[difference.index]
    return _by_example(difference, source, examples) or _by_type(difference, source, entries)


def _by_example(difference: Difference, source: str, examples: Sequence[DoctestExample]) -> Quote | None:
    before = difference.before
    if before.error:
        shown = before.error.name
    elif difference.facet == PRINTED or before.facets.get("§") == "None":
        shown = str(ast.literal_eval(before.printed)).strip() if before.printed[0] != "<" else ""
    else:
        shown = before.facets.get("§", "")
    for example in examples:
        wanted, quote = example.promises.get(source, ("", None))
        is_shown = (
            wanted.startswith("Traceback") and shown in wanted if before.error else _same(wanted, shown)
        )
        if quote and is_shown and not difference.pair.script.edits:
            return quote
    return None


def _same(wanted: str, shown: str) -> bool:
    try:
        return wanted == shown or bool(ast.literal_eval(wanted) == ast.literal_eval(shown))
    except (ValueError, SyntaxError, TypeError):
        return False


def _by_type(difference: Difference, source: str, entries: Sequence[Definition]) -> Quote | None:
    step = read_step(source)
    call = step.node.value if step and isinstance(step.node, ast.Expr) else None
    if (
        difference.kind is not DifferenceKind.VALUE
        or difference.facet != "§"
        or not isinstance(call, ast.Call)
    ):
        return None
    named = [each for each in entries if each.name == last_name(call) and not each.node.decorator_list]
    hint = named[0].node.returns if len(named) == 1 and not difference.now.startswith("<") else None
    if (
        hint is None
        or not hints.allows(hint, DIALECT.shape(difference.was))
        or hints.allows(hint, DIALECT.shape(difference.now)) is not False
    ):
        return None
    module = named[0].module
    return Quote(path=module.path, quote=module.text.split("\n")[hint.lineno - 1].strip())

"""Read how plainly base offered a name, who still uses it, and whether it was deprecated."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

import griffe

from pdks_core.snapshot import Snapshot
from pdks_verify.api.breaks import BreakFacts, Exposure
from pdks_verify.api.uses import UseLeft, is_manual, manual_of, use_left
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.python.analysis.modules import Function, extent, mentioned, module_in
from pdks_verify.languages.python.api.breaks import ApiBreak
from pdks_verify.languages.python.api.signatures import misfit
from pdks_verify.languages.python.api.surface import file_of
from pdks_verify.languages.python.api.uses import Use, uses_in

_DEPRECATED = re.compile(r"deprecat|FutureWarning|RemovedIn", re.IGNORECASE)


def facts_of(
    snapshot: Snapshot, breaks: list[ApiBreak], deadline: Deadline
) -> Iterator[BreakFacts[ApiBreak]]:
    words = {dotted.rpartition(".")[2] for each in breaks for dotted in (each.dotted, *each.also_at)}
    before, after = uses_in(snapshot.base, words, deadline), uses_in(snapshot.head, words, deadline)
    manual = manual_of(snapshot.base)
    for each in deadline.until(breaks):
        earlier = [use for use in before if _refers_to(use, each)]
        is_documented = _is_listed(each, manual) or any(is_manual(use.path) for use in earlier)
        found, left = _with_use_left(snapshot, each, after)
        parameter = found.call.misfit.parameter if found.call else ""
        yield BreakFacts(
            found,
            f"{found.name or found.last_name}.{parameter}".rstrip("."),
            Exposure.OFFERED if is_documented else _exposure(found),
            _was_deprecated(snapshot, found, parameter),
            len(earlier),
            left,
        )


def _exposure(found: ApiBreak) -> Exposure:
    if found.is_exported and ("." not in found.name or _is_described(found)):
        return Exposure.OFFERED
    if not found.name:
        return Exposure.LIKELY
    is_data = isinstance(found.was, griffe.Attribute) and "property" not in found.was.labels
    return Exposure.HIDDEN if is_data else Exposure.REACHABLE


def _refers_to(use: Use, found: ApiBreak) -> bool:
    names, plain = (found.dotted, *found.also_at), use.dotted.replace("()", "")
    if found.call is None:
        return any(f"{plain}.".startswith(f"{name}.") for name in names)
    # Called on the class, a method takes one argument more.
    return plain in names and (found.call.receiver is None or "()." in use.dotted)


def _with_use_left(snapshot: Snapshot, found: ApiBreak, uses: list[Use]) -> tuple[ApiBreak, UseLeft | None]:
    """Return a use that head still has, and the break as that use meets it."""
    for use in (it for it in uses if _refers_to(it, found)):
        left = use_left(snapshot, use.path, use.lines, found.last_name, is_example=use.is_example)
        if left and found.call is None:
            return found, left
        if left and (call := found.call) and use.shape and (theirs := misfit(call.old, call.new, use.shape)):
            return replace(found, call=replace(call, misfit=theirs)), left
    return found, None


def _is_listed(found: ApiBreak, manual: str) -> bool:
    """Return whether a document lists the name in full, or by a directive of Sphinx."""
    names = [re.escape(name) for name in (found.dotted, *found.also_at) if "." in name]
    directive = rf"\.\. [\w:]*(function|class|method|exception|data|module):: {found.name or found.module}"
    return re.search(rf"(?<![\w.])({'|'.join([*names, directive])})\b(?!\.\w)", manual) is not None


def _is_described(found: ApiBreak) -> bool:
    return found.was is not None and (found.was.docstring is not None or found.was.is_attribute)


def _was_deprecated(snapshot: Snapshot, found: ApiBreak, parameter: str) -> bool:
    if found.was is None:
        return False
    module = module_in(snapshot.base, file_of(found.was))
    line = found.was.lineno
    scopes = (node for node in ast.walk(module.node) if isinstance(node, Function | ast.ClassDef))
    node = next((it for it in scopes if line in (it.lineno, extent(it).start)), None)
    if parameter:
        parts = re.split(r"\n\s*\n|:param", "\n\n".join(map(ast.unparse, node.body)) if node else "")
        return any(
            _DEPRECATED.search(part) and re.search(rf"\b{re.escape(parameter)}\b", part) for part in parts
        )
    marks = _marks(module.node) if found.was.is_module else _marks(node) if node else []
    return any(_DEPRECATED.search(ast.unparse(mark)) for mark in marks)


def _marks(node: ast.Module | ast.ClassDef | Function) -> list[ast.AST]:
    """Return the decorators, the docstring and the warnings that are given for any arguments."""
    parameters = (
        {it.arg for it in ast.walk(node.args) if isinstance(it, ast.arg)}
        if isinstance(node, Function)
        else set()
    )
    conditions = (
        it for it in node.body if isinstance(it, ast.If) and parameters.isdisjoint(mentioned(it.test))
    )
    body = [*node.body, *(statement for it in conditions for statement in it.body)]
    starts = (it for it in node.body if isinstance(it, Function) and it.name in ("__init__", "__new__"))
    own = [*getattr(node, "decorator_list", ()), *(it for it in body if isinstance(it, ast.Expr))]
    return own + [mark for start in starts for mark in _marks(start)]

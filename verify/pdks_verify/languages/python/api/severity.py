"""Whether a break was promised not to happen, was announced, or neither."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

import griffe

from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line
from pdks_verify.claims import Quote
from pdks_verify.execution.budget import NO_DEADLINE, Deadline
from pdks_verify.file_kinds import is_test
from pdks_verify.intent import Intent
from pdks_verify.languages.python.analysis.modules import Function, extent, mentioned, module_in
from pdks_verify.languages.python.api.breaks import ApiBreak
from pdks_verify.languages.python.api.signatures import misfit
from pdks_verify.languages.python.api.surface import file_of
from pdks_verify.languages.python.api.uses import Use, is_manual, uses_in

_VERB = r"\b(?:(?:re)?mov|drop|delet|renam|deprecat|replac|retir|requir|inlin)\w*"
_TELLS_OF_A_BREAK = re.compile(rf"{_VERB}|(keyword|positional)[- ]only|private|no longer|breaking", re.I)
_DEPRECATED = re.compile(r"deprecat|FutureWarning|RemovedIn", re.IGNORECASE)


class BreakSeverity(IntEnum):
    """In the order of the report."""

    PROMISED = 0
    UNEXPLAINED = 1
    ANNOUNCED = 2
    INTERNAL = 3
    DEPRECATED = 4


@dataclass(frozen=True)
class Weighed:
    """A break with its severity, and the reason for that."""

    found: ApiBreak
    severity: BreakSeverity
    why: str = ""
    """The oracle, or else what stands against blocking."""
    uses: int = 0
    contract: Quote | None = None
    still_used_at: str = ""


def weigh(
    snapshot: Snapshot, intent: Intent, breaks: list[ApiBreak], deadline: Deadline = NO_DEADLINE
) -> Iterator[Weighed]:
    """Weigh the breaks in their order, until the time is up."""
    words = {dotted.rpartition(".")[2] for each in breaks for dotted in (each.dotted, *each.also_at)}
    before, after = uses_in(snapshot.base, words, deadline), uses_in(snapshot.head, words, deadline)
    manual = "\n".join(snapshot.base.text(path) or "" for path in snapshot.base.entries if is_manual(path))
    for found in deadline.until(breaks):
        earlier = [use for use in before if _refers_to(use, found)]
        is_documented = _is_listed(found, manual) or any(is_manual(use.path) for use in earlier)
        is_clear = is_documented or (found.is_exported and ("." not in found.name or _is_described(found)))
        weighed = _by_use_left(snapshot, found, after)
        if weighed is None and is_clear and intent.same_behaviour:
            weighed = Weighed(found, BreakSeverity.PROMISED, intent.same_behaviour)
        elif weighed is None and (is_clear or not found.name):
            weighed = Weighed(found, BreakSeverity.UNEXPLAINED)
        elif weighed is None:
            if isinstance(found.was, griffe.Attribute) and "property" not in found.was.labels:
                continue
            weighed = Weighed(found, BreakSeverity.INTERNAL, "it is neither exported nor documented")
        if excuse := _excuse(snapshot, intent, weighed.found):
            weighed = replace(weighed, severity=excuse[0], why=excuse[1], contract=None)
        yield replace(weighed, uses=len(earlier))


def _refers_to(use: Use, found: ApiBreak) -> bool:
    names, plain = (found.dotted, *found.also_at), use.dotted.replace("()", "")
    if found.call is None:
        return any(f"{plain}.".startswith(f"{name}.") for name in names)
    # Called on the class, a method takes one argument more.
    return plain in names and (found.call.receiver is None or "()." in use.dotted)


def _by_use_left(snapshot: Snapshot, found: ApiBreak, uses: list[Use]) -> Weighed | None:
    """Weigh a break by a use of the name that head still has.

    A test that uses it is no oracle here: it fails, and the checks say so.
    """
    for use in uses:
        if not _refers_to(use, found) or is_test(use.path) or not _is_left_alone(snapshot, use, found):
            continue
        if call := found.call:
            if not (use.shape and (theirs := misfit(call.old, call.new, use.shape))):
                continue
            found = replace(found, call=replace(call, misfit=theirs))
        lines = (snapshot.head.text(use.path) or "").split("\n")[use.lines.start - 1 : use.lines.stop - 1]
        quote, where = "\n".join(lines).strip()[:2000], f"{use.path}:{use.lines.start}"
        oracle = (
            f'{"the example" if use.is_example else "the caller"} at {where} still says "{one_line(quote)}"'
        )
        return Weighed(found, BreakSeverity.PROMISED, oracle, 0, Quote(path=use.path, quote=quote), where)
    return None


def _is_left_alone(snapshot: Snapshot, use: Use, found: ApiBreak) -> bool:
    change = snapshot.change_at(use.path)
    if change is None:
        return True
    if change.status != "modified" or any(set(hunk.new_lines) & set(use.lines) for hunk in change.hunks):
        return False
    written = "\n".join(line for hunk in change.hunks for line in hunk.added)
    return not (is_manual(use.path) and re.search(rf"\b{found.last_name}\b", written))


def _is_listed(found: ApiBreak, manual: str) -> bool:
    """Return whether a document lists the name in full, or by a directive of Sphinx."""
    names = [re.escape(name) for name in (found.dotted, *found.also_at) if "." in name]
    directive = rf"\.\. [\w:]*(function|class|method|exception|data|module):: {found.name or found.module}"
    return re.search(rf"(?<![\w.])({'|'.join([*names, directive])})\b(?!\.\w)", manual) is not None


def _is_described(found: ApiBreak) -> bool:
    return found.was is not None and (found.was.docstring is not None or found.was.is_attribute)


def _excuse(snapshot: Snapshot, intent: Intent, found: ApiBreak) -> tuple[BreakSeverity, str] | None:
    parameter = found.call.misfit.parameter if found.call else ""
    if _was_deprecated(snapshot, found, parameter):
        return BreakSeverity.DEPRECATED, "base had marked it deprecated"
    if intent.declares(f"{found.name or found.last_name}.{parameter}".rstrip(".")):
        return BreakSeverity.ANNOUNCED, "a Behaviour-Change trailer declares it"
    if announces(intent.text, parameter or found.last_name):
        return BreakSeverity.ANNOUNCED, "the change's message names it"
    return None


def announces(message: str, name: str) -> bool:
    """Return whether the text announces the break.

    A name that is also a plain word counts only where it is written as code, or is the verb's object.
    """
    word = re.escape(name)
    as_code = rf"`[\w.]*\b{word}\b|\w\.{word}\b|\b{word}(\(|=|\.py\b)"
    as_object = rf"(?i:{_VERB}( (the|unused|old|deprecated))*) {word}( (module|function|method|to)\b|\W*$)"
    pattern = rf"\b{word}\b" if re.search(r"_|.[A-Z]", name) else f"{as_code}|{as_object}"
    return any(_TELLS_OF_A_BREAK.search(line) and re.search(pattern, line) for line in message.split("\n"))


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

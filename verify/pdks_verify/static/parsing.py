"""Use tree-sitter to pick the files that a language's real parser should look at."""

from pdks_core.languages import grammar_of, parse
from pdks_core.text import some_of
from pdks_verify.static.faults import Fault, Inspection


def first_error_line(path: str, text: str) -> int | None:
    grammar = grammar_of(path)
    node = parse(grammar, text) if grammar else None
    if node is None or not node.has_error:
        return None
    while not node.is_error and (inner := next((it for it in node.children if it.has_error), None)):
        node = inner
    return node.start_point[0] + 1


def keep_certain(inspection: Inspection, faults: list[Fault], remedy: str) -> list[Fault]:
    """Return the syntax errors that a real parser confirmed. The others become a gap."""
    if doubtful := [f"{fault.path}:{fault.line}" for fault in faults if not fault.is_certain]:
        inspection.gaps.add(
            f"No parser could confirm what seems a syntax error at {some_of(doubtful)}. {remedy}"
        )
    return [fault for fault in faults if fault.is_certain]

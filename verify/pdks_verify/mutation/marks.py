"""Find the lines that a project has told its mutation and coverage tools to ignore."""

import re

from tree_sitter import Node

from pdks_core.languages import lines_of, text_of, walk
from pdks_verify.syntax.outline import Outline

_COVERAGE = r"\b(?:c8|v8|istanbul|node:coverage) ignore"
_GENERATED = re.compile(r"@generated\b|<auto-?generated|\bgenerated\b.*\bdo not (edit|modify)", re.I | re.S)
_WHOLE_FILE = re.compile(rf"{_COVERAGE} file|^//# sourceMappingURL=")
_START = re.compile(
    rf"{_COVERAGE} start|Stryker disable(?! next-line| once)|node:coverage disable|@codeCoverageIgnoreStart"
    r"|_EXCL_START|:nocov:"
)
_STOP = re.compile(
    rf"{_COVERAGE} (stop|end)|Stryker restore|node:coverage enable|@codeCoverageIgnoreEnd|_EXCL_STOP|:nocov:"
)
_ONE = re.compile(
    rf"{_COVERAGE} (?:next(?: (?P<count>\d{{1,4}}))?|if|else)|Stryker disable|pragma: no (?:mutate|cover)"
    r"|mutants::skip|coverage\(off\)|tarpaulin_include|_EXCL_LINE|mutator-disable|coverage-ignore"
    r"|mutant:disable|@infection-ignore-all|@codeCoverageIgnore\b|ExcludeFromCodeCoverage|DoNotMutate"
    r"|CoverageIgnore\b|^[@[]Generated(?:Code)?\b"
)
_BEFORE_A_NODE = ("comment", "attribute_item")
_PART_OF_A_DECLARATION = ("annotation", "marker_annotation", "attribute_list", "inner_attribute_item")
_HEADER_LINES = 20


def ignored_lines(file: Outline) -> set[int]:
    """Return the lines under such a mark, and all the lines of a generated file."""
    if "dist" in file.path.split("/") and file.path.endswith("js"):
        return set(file.all_lines)
    found: set[int] = set()
    since = 0
    for node in walk(file.root) if file.root else ():
        if not (node.type.endswith(_BEFORE_A_NODE) or node.type in _PART_OF_A_DECLARATION):
            continue
        text, line = text_of(node), lines_of(node).start
        is_header = line <= _HEADER_LINES and node.type.endswith("comment")
        if _WHOLE_FILE.search(text) or (is_header and _GENERATED.search(text)):
            return set(file.all_lines)
        if since and _STOP.search(text):
            found.update(range(since, line + 1))
            since = 0
        elif _START.search(text):
            since = since or line
        elif mark := _ONE.search(text):
            found.update(_marked_by(node, file), range(line, line + 1 + int(mark["count"] or 0)))
    return found.union(range(since, file.all_lines.stop) if since else ())


def _marked_by(mark: Node, file: Outline) -> range:
    """Return the lines of the declaration that holds the mark, of the code before it, or of the next."""
    parent, (row, column) = mark.parent or mark, mark.start_point
    if mark.type in _PART_OF_A_DECLARATION:
        return lines_of((parent.parent or parent) if parent.type == "modifiers" else parent)
    if file.lines[row].encode()[:column].strip():
        # After the header of a branch or a function, it stands for the body too.
        return lines_of(parent) if parent.start_point.row == row else range(0)
    node = mark
    while node.type.endswith(_BEFORE_A_NODE) and node.next_named_sibling:
        node = node.next_named_sibling
    is_bare_block = node.type in ("statement_list", "body_statement", "then")
    return lines_of(node.named_children[0] if is_bare_block and node.named_children else node)

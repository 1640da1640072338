"""Find the markers that an unfinished merge leaves in a text file."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt

from pdks_core.digest import digest
from pdks_core.git.objects import Tree
from pdks_core.languages import grammar_of, lines_of, parse, walk
from pdks_core.text import split_lines
from pdks_verify.file_kinds import is_test
from pdks_verify.static.faults import Fault, FaultKind, Inspection
from pdks_verify.static.lookup import text_in

# `=======` alone underlines a heading, and edit formats for models open with `<<<<<<< SEARCH`.
_MARKER = re.compile(
    r"<{7} (?!SEARCH|ORIGINAL)[^\s<].*"
    r"|>{7} (?!REPLACE|UPDATED)([^\s>]+( \(.*\))?|Stashed changes|parent of .*) *"
)
_ABOUT_CONFLICTS = re.compile(r"conflict|\bmerg(e|ing)\b|\bmarkers?\b", re.IGNORECASE)
_RECORDINGS = (".patch", ".diff", ".rej", ".snap")


async def check(inspection: Inspection) -> list[Fault]:
    def gains_a_marker(path: str) -> bool:
        change = inspection.snapshot.change_at(path)
        return bool(change and any(_MARKER.fullmatch(line) for hunk in change.hunks for line in hunk.added))

    paths = [path for path in inspection.paths if inspection.is_replay or gains_a_marker(path)]
    return await inspection.introduced(_find, paths)


async def _find(tree: Tree, paths: Sequence[str]) -> list[Fault]:
    return [fault for path in paths for fault in conflict_markers(path, text_in(tree, path))]


def conflict_markers(path: str, text: str) -> Iterator[Fault]:
    lines = split_lines(text)
    marked = [number for number, line in enumerate(lines, 1) if _MARKER.fullmatch(line)]
    is_named_for_them = "conflict" in path.lower() and not grammar_of(path)
    if not marked or path.endswith(_RECORDINGS) or is_named_for_them:
        return
    may_show_them = is_test(path) or _ABOUT_CONFLICTS.search(f"{path} {text}")
    shown = _quoted_lines(path, text) if may_show_them else set()
    for number in marked:
        if number not in shown:
            # Every conflict opens alike, so each is known by the line that it encloses.
            inside = lines[number : number + 1] if lines[number - 1][0] == "<" else lines[number - 2 : number]
            yield Fault(FaultKind.CONFLICT, path, number, digest(inside)[:8], "a merge left its marker here")


def _quoted_lines(path: str, text: str) -> set[int]:
    """Return the lines in the strings and comments of code, or in the code blocks of a document."""
    if grammar := grammar_of(path):
        quotes = (node for node in walk(parse(grammar, text)) if re.search("string|comment", node.type))
        return {line for node in quotes for line in lines_of(node)[1:]}
    if path.endswith((".md", ".mdx", ".markdown")):
        fences = (token.map for token in MarkdownIt().parse(text) if token.type == "fence" and token.map)
        return {line for start, end in fences for line in range(start + 1, end + 1)}
    return set()

"""Names that a change brings into the project or takes out of it, by the symbol tables of both sides."""

import re
from dataclasses import dataclass

from pdks_core.languages import grammar_of, text_of, walk
from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_product
from pdks_verify.syntax.outline import Outline, names_in, outline_in

_ASSIGNED = re.compile(
    r"\s*(?:(?:export|pub|const|let|var|static)\s+)*(?:exports\.)?(\w+)\s*(?::[^=]+)?=(?!=)"
)
_OPTION = re.compile(r"[\"'](--[a-z][\w-]+)")


@dataclass(frozen=True)
class ChangedNames:
    """The names that only head defines, and those that only base does."""

    added: frozenset[str]
    removed: frozenset[str]


def changed_names(snapshot: Snapshot) -> ChangedNames:
    paths = [p for change in snapshot.changes for p in change.paths if is_product(p) and grammar_of(p)]
    before, after = ([outline_in(tree, path) for path in paths] for tree in (snapshot.base, snapshot.head))
    return ChangedNames(_only_in(after, before), _only_in(before, after))


def words_of(text: str) -> set[str]:
    return names_in(text) | set(_OPTION.findall(text))


def _only_in(these: list[Outline], those: list[Outline]) -> frozenset[str]:
    defined = {name for file in these for name in _defined(file)}
    return frozenset(defined - {name for file in those for name in words_of(file.code(file.all_lines))})


def _defined(file: Outline) -> set[str]:
    """Return the file's functions, classes, parameters, outer variables, exports and command-line options."""
    names = {symbol.name for symbol in file.symbols} | set(_OPTION.findall(file.text))
    inside = {line for symbol in file.symbols if symbol.is_function for line in symbol.lines}
    outside = (text for number, text in enumerate(file.lines, 1) if number not in inside)
    names |= {found[1] for text in outside if (found := _ASSIGNED.match(text))}
    for node in walk(file.root) if file.root else ():
        if node.type in ("parameters", "formal_parameters"):
            names |= {
                text_of(each).lstrip("*.").split(":")[0].split("=")[0].strip() for each in node.named_children
            }
        elif node.type == "export_specifier":
            names.add(text_of(node.named_children[-1]))
    return names

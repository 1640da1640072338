"""Read reStructuredText with docutils, which runs none of the text's directives or roles."""

import posixpath
import re
from collections.abc import Iterator
from copy import copy
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives, states

from pdks_core.text import squash
from pdks_memory.documents.formats import markup_of
from pdks_memory.documents.outlines import MarkedText, TextHeading
from pdks_memory.documents.plain_text import read_plain_text

# The time that docutils takes grows with the square of these.
_MOST_LINES, _LONGEST_LINE = 20_000, 1000
_STAND_IN = "pdks-directive"
_DIRECTIVE = re.compile(r"(?<!\S)\.\. +(?:\|[^|]+\| *)?(\w[\w.:+-]*?) ?::(?= |$)|(?<!\S)\.\. +(?=\|)")
_TABLE_BORDER = re.compile(r" *(?:\+[-=][-=+]*|=+ +=[= ]*)$")
_ODD_BREAK = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1{2,}\s*")
_LABEL = re.compile(r" *\.\. _`?([^:`]+)`?:\s*")
_ROLE = re.compile(r"(?<![\w:`]):(?!(?:doc|ref):)(?:[\w-]{1,30}:){1,3}`~?(?=[^`\s])")
_LINK = re.compile(
    r"``(?s:.){1,500}?``(?!`)|(?<![\w:+]):(?:std:)?(?P<role>doc|ref):`(?P<name>[^`]{1,500})`"
    r"|`[^`<]{0,500}<(?P<file>[^<>`:\s]{1,500})>`_"
)
_CODE = {"code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "testsetup", "raw", "math"}
_MADE_BY_SPHINX = {"genindex", "modindex", "py-modindex", "search", "self"}

_SETTINGS = frontend.get_default_settings(Parser)
_SETTINGS.report_level = _SETTINGS.halt_level = 5
_SETTINGS.file_insertion_enabled = _SETTINGS.raw_enabled = False


class _UnparsedInline(states.Inliner):
    """Leaves each run of prose as it is, with the index of its first line."""

    def init_customizations(self, settings: Any) -> None:
        pass

    def adjust_uri(self, uri: str) -> str:
        return uri

    def parse(self, text: str, lineno: int, memo: Any, parent: Any) -> tuple[list[Any], list[Any]]:
        return [nodes.inline(text, text, at=lineno - 1)], []


class _AnyDirective(Directive):
    """Stands in for every directive. The first word of its content is the real one's name."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name, _, argument = "".join(self.content[:1]).partition(" ")
        node = nodes.container(at=self.lineno - 1, targets=[])
        if name == "toctree":
            entries = (line.strip() for line in self.content[1:])
            node["targets"] = [_sphinx_target("doc", entry) for entry in entries if entry]
        elif name == "include":
            node["targets"] = [_file_target(argument.strip())]
        elif name not in _CODE:
            self.state.nested_parse(self.content, self.content_offset, node)
        return [node]


directives.register_directive(_STAND_IN, _AnyDirective)


def read_rst(text: str, *, is_changelog: bool) -> MarkedText:
    """Read the text. One that is too much for docutils is read as plain text."""
    lines = text.split("\n")
    tree = _tree(lines) if len(lines) <= _MOST_LINES else None
    if tree is None:
        return read_plain_text(text, is_changelog=is_changelog)
    found = MarkedText([_ROLE.sub("`", line) for line in lines], links=list(_links(tree)))
    for at, line in enumerate(lines):
        label = _LABEL.fullmatch(line)
        if label:
            found.labels.append((at, squash(label[1])))
        if label or _ADORNMENT.fullmatch(line):
            found.lines[at] = ""
    found.headings = list(_headings(tree, found.lines, 0))
    if is_changelog and len(found.headings) < 2:
        found.headings = read_plain_text(text, is_changelog=True).headings
    return found


def _tree(lines: list[str]) -> nodes.document | None:
    tree = utils.new_document("", copy(_SETTINGS))
    try:
        Parser(inliner=_UnparsedInline()).parse("\n".join(map(_harmless, lines)), tree)
    except Exception:
        # On malformed text docutils raises errors of many kinds, RecursionError among them.
        return None
    return tree


def _harmless(line: str) -> str:
    """Return the line with our directive in place of any other, and with no table to lay out."""
    line = _ODD_BREAK.sub(" ", line[:_LONGEST_LINE]).expandtabs().rstrip()[:_LONGEST_LINE]
    if _TABLE_BORDER.match(line):
        return ""
    return _DIRECTIVE.sub(lambda found: f".. {_STAND_IN}:: {(found[1] or '').lower()}", line)


def _headings(parent: nodes.Element, lines: list[str], level: int) -> Iterator[TextHeading]:
    for section in parent.children:
        if isinstance(section, nodes.section) and (title := section.next_node(nodes.inline)):
            yield TextHeading(title["at"], level, squash(lines[title["at"]].replace("`", "")))
            yield from _headings(section, lines, level + 1)


def _links(tree: nodes.document) -> Iterator[tuple[int, str, str]]:
    for block in tree.findall(nodes.container):
        yield from ((block["at"], entry, entry) for entry in block["targets"] if entry)
    for prose in tree.findall(nodes.inline):
        for link in _LINK.finditer(prose.rawsource):
            target = (
                _sphinx_target(link["role"], link["name"]) if link["role"] else _file_target(link["file"])
            )
            if target:
                yield prose["at"], link[0], target


def _sphinx_target(role: str, written: str) -> str | None:
    """Return the target, or None for an option, a pattern, an address or a page of another project."""
    name = squash(written.removesuffix(">").rpartition("<")[2])
    is_ours = name and name not in _MADE_BY_SPHINX and not re.search(r"[:*]|^!|^\.\. ", name)
    return f"{role}:{name}" if is_ours and not written.startswith(":") else None


def _file_target(written: str | None) -> str | None:
    if written and markup_of(written.partition("#")[0]):
        return f"doc:{written}" if posixpath.isabs(written) else written
    return None

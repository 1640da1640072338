"""Read the headings, anchors and cross references of AsciiDoc. It includes no file."""

import re
from collections.abc import Iterator

from pdks_memory.documents.formats import markup_of
from pdks_memory.documents.outlines import MarkedText, TextHeading

_HEADING = re.compile(r"(={1,6}|#{1,6})[ \t]+(\S.{0,500})")
_UNDERLINES = "=-~^+"
_VERBATIM = re.compile(r"-{4,}|\.{4,}|\+{4,}|/{4,}|```(?=[\w+-]*$)")
_COMPOUND = re.compile(r"={4,}|\*{4,}|_{4,}|--|[|,:!]={3,}")
_ATTRIBUTE = re.compile(r":(!?\w[\w-]*!?):(?:[ \t]+(.*))?")
_ATTRIBUTE_USE = re.compile(r"\{(\w[\w-]*)\}")
_LONGEST_VALUE = 100
_ONLY_MARKUP = re.compile(
    r"//.*|\[(?![A-Z]+\]).*\]|(?:ifn?def|ifeval|endif|toc)::[^\[]*\[(?:\]|.*[=<>].*\])|\+"
)
_ANCHOR = re.compile(
    r"\[\[([\w:.-]{1,200})(?:,[^\]]{0,200})?\]\]|\[\w{0,20}#([\w:-]+)|\banchor:([\w:.-]{1,200})\["
)
_LINK = re.compile(
    r"`\+[^`]{0,500}`|(?<!\\)<<(?P<short>[\w#./][^,<>]{0,200})(?:,[^<>]{0,500})?>>"
    r"|(?<![\w\\])(?P<macro>xref:|link:|include::)(?P<long>[^\s\[]{1,300})\[(?:[^\]]{0,500}\])?"
)


def read_asciidoc(text: str) -> MarkedText:
    lines = [line.rstrip() for line in text.split("\n")]
    found = MarkedText(lines)
    attributes: dict[str, str] = {}
    verbatim = ""
    for at, line in enumerate(lines):
        if verbatim:
            lines[at] = "" if line == verbatim or verbatim[0] == "/" else line
            verbatim = "" if line == verbatim else verbatim
        elif opening := _VERBATIM.match(line) if line.startswith("`") else _VERBATIM.fullmatch(line):
            lines[at], verbatim = "", opening[0]
        elif _COMPOUND.fullmatch(line):
            lines[at] = ""
        elif attribute := _ATTRIBUTE.fullmatch(line):
            if len(value := attribute[2] or "") <= _LONGEST_VALUE:
                attributes[attribute[1]] = value
            if attribute[1] in ("status", "description", "keywords"):
                found.links += _links(at, line)
            else:
                lines[at] = ""
        elif line:
            lines[at] = _ATTRIBUTE_USE.sub(lambda use: attributes.get(use[1], use[0]), line)
            _read_line(found, at)
    return found


def _read_line(found: MarkedText, at: int) -> None:
    lines, line = found.lines, found.lines[at]
    if not line.startswith("//"):
        found.labels += ((at, "".join(names)) for names in _ANCHOR.findall(line))
        found.links += _links(at, line)
    if _ONLY_MARKUP.fullmatch(line[:1000]):
        lines[at] = ""
    elif heading := _HEADING.fullmatch(line):
        title = _ANCHOR.sub("", heading[2]).removesuffix(f" {heading[1]}").replace("`", "").strip()
        found.headings.append(TextHeading(at, len(heading[1]), title))
    elif _is_underlined(lines, at):
        found.headings.append(TextHeading(at, _UNDERLINES.index(lines[at + 1][0]) + 1, line))
        lines[at + 1] = ""


def _is_underlined(lines: list[str], at: int) -> bool:
    """Return whether the line is a title in the older form, of two lines."""
    below = "".join(lines[at + 1 : at + 2])
    is_rule = len(below) > 2 and below[0] in _UNDERLINES and not below.strip(below[0])
    stands_apart = lines[at][:1].isalnum() and (at == 0 or not lines[at - 1])
    return is_rule and stands_apart and abs(len(below) - len(lines[at])) <= 1


def _links(at: int, line: str) -> Iterator[tuple[int, str, str]]:
    for link in _LINK.finditer(line):
        target = link["short"] or link["long"] or ""
        path, mark, _ = target.partition("#")
        # An attribute that is set elsewhere, a resource of Antora, or a page of another component.
        if not target or re.search(r"[{$@]|://|:.*:", path):
            continue
        if link["macro"] in ("link:", "include::"):
            if markup_of(path):
                yield at, link[0], target
        else:
            yield at, link[0], f"xref:{target}" if mark or markup_of(path) else f"xref:#{target}"

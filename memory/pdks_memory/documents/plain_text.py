"""Find the headings of a plain text, such as the releases of a changelog, and tell if it is markup."""

import re

from pdks_memory.documents.outlines import MarkedText, TextHeading

_LONGEST_TITLE, _MOST_LINES_OF_A_HEADING = 120, 4
_RULE = re.compile(r"([-=~*^#+_\"'`])\1{2,}\s*")
_MARKED_HEADING = re.compile(r"(#{1,6}|={1,6}) +(\S.*)")
_VERSION = r"[\[(]?v?[0-9]+(?:\.[0-9x]+)+[\w.+~-]*+[\])]?"
_NOT_A_SENTENCE = r"(?=[.:]?$|\s*[-\u2013\u2014(\[,:/]|\s+(?:[0-9A-Z\"]|released|and|to|from|on)|\s\s)"
_RELEASE = re.compile(
    rf"{_VERSION}{_NOT_A_SENTENCE}|(?i:\[?unreleased\]?$)"
    r"|(?:\*+ |\[)?(?i:(?:\w+ ){0,2}?changes|version|release|what's new|new in|news)(?: [\w-]+){0,3}?:? "
    rf"(?:{_VERSION}{_NOT_A_SENTENCE}|[0-9]+$)|[A-Z][a-z]{{2}} +[0-9]{{1,2}},? [0-9]{{4}}\b"
    r"|[0-9]{4}[-/.][0-9]{2}[-/.][0-9]{2}\b|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? \w{1,3} .*\b[0-9]{4}\b"
)
_NAMED_RELEASE = re.compile(
    rf"[A-Za-z][\w.+]*(?:-[A-Za-z]\w*)*[ -](?:version )?(?:{_VERSION}|\([0-9]\S*\)){_NOT_A_SENTENCE}"
    r"|\S+ \(\S+\) \S+; urgency="
)
_RST = re.compile(r"^\.\. (?:[\w:-]+::|_[^:\n]+:)|:(?:doc|ref|class|func|meth|mod):`", re.MULTILINE)
_ASCIIDOC = re.compile(r"\A\s*= \w|^(?:include|ifn?def|image)::\S*\[|^\[source[,\]]", re.MULTILINE)
_UNDERLINED = re.compile(r"^(\w.{2,120})\n(={3,}|-{3,}|~{3,})[ \t]*\n[ \t]*\n", re.MULTILINE)


def markup_in(text: str) -> str | None:
    """Return the markup that a text with no telling suffix is written in, if it shows any."""
    return "rst" if _RST.search(text) else "asciidoc" if _ASCIIDOC.search(text) else None


def has_underlined_title(text: str) -> bool:
    return any(len(found[1].rstrip()) == len(found[2]) for found in _UNDERLINED.finditer(text))


def read_plain_text(text: str, *, is_changelog: bool) -> MarkedText:
    lines = text.split("\n")
    found = MarkedText(["" if _RULE.fullmatch(line) else line for line in lines])
    levels: dict[str, int] = {}
    for at, line in enumerate(found.lines):
        title = line.strip()
        if not title or len(title) > _LONGEST_TITLE:
            continue
        stands_apart = at == 0 or not found.lines[at - 1].strip()
        rule = _RULE.fullmatch(lines[at + 1]) if at + 1 < len(lines) else None
        if marked := _MARKED_HEADING.fullmatch(line):
            style, title = marked[1], marked[2].rstrip("#= ") or title
        elif rule and stands_apart and not title.startswith(("- ", "* ")):
            style = f"under {rule[1]} {at > 0 and lines[at - 1] == lines[at + 1]}"
        elif is_changelog and _starts_a_release(line.rstrip().lstrip("\f"), stands_apart):
            if _is_first_under_a_release(found, at):
                continue
            style, title = "release", title.lstrip("* ")
        else:
            continue
        found.headings.append(TextHeading(at, levels.setdefault(style, len(levels)), " ".join(title.split())))
    return found


def _is_first_under_a_release(found: MarkedText, at: int) -> bool:
    """Return whether the line follows a release's heading, as its date does."""
    last = found.headings[-1] if found.headings else None
    if last is None or at - last.at > _MOST_LINES_OF_A_HEADING:
        return False
    return bool(re.search(_VERSION, last.title)) and not "".join(found.lines[last.at + 1 : at]).strip()


def _starts_a_release(line: str, stands_apart: bool) -> bool:
    return bool(_RELEASE.match(line) or (stands_apart and _NAMED_RELEASE.match(line)))

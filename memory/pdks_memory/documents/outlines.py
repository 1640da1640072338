"""Cut a document of any markup into sections, given where its headings and links are."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from pdks_memory.documents.names import LABEL, slug
from pdks_memory.records import Fact, RecordSection

SectionStart = tuple[int, str, str]
"""The index of a heading's line, its anchor and its title."""

STATUS_HEADING = re.compile(r"[\W\d_]*status[\W_]*(?:$|(?<=:)|(?<=: ))", re.IGNORECASE)
STATUS_FIELD = re.compile(r"^:?[|*_ \t]*status[*_ \t]*[:|](.*(?:\n(?![^\n:|]*[:|]).*)*)", re.I | re.M)
_RELEASE = re.compile(r"[0-9]\.[0-9]|[0-9]{4}-[0-9]{2}|unreleased", re.IGNORECASE)
_LONGEST_STATUS = 2000


@dataclass
class DocumentOutline:
    """A document's title, sections, links and statements of status."""

    title: str = ""
    sections: list[RecordSection] = field(default_factory=list)
    links: list[Fact] = field(default_factory=list)
    """Also the labels that it defines for links to reach."""
    statuses: list[str] = field(default_factory=list)
    """Each paragraph under a Status heading, and each `Status:` field, as Markdown."""


@dataclass(frozen=True)
class TextHeading:
    """A heading, by the index of its line. The outermost have the lowest level."""

    at: int
    level: int
    title: str


@dataclass
class MarkedText:
    """What a reader found in a text. Each place is an index of `lines`."""

    lines: list[str]
    """The file's lines, where those that are only markup are empty."""
    headings: list[TextHeading] = field(default_factory=list)
    links: list[tuple[int, str, str]] = field(default_factory=list)
    """Each link's place, its text as it is written, and its target."""
    labels: list[tuple[int, str]] = field(default_factory=list)


def outline_of(text: MarkedText, first_line: int, *, is_changelog: bool) -> DocumentOutline:
    """Start a section at each heading but the document's title. In a changelog, a release stays whole."""
    headings = list(_down_to_releases(text.headings)) if is_changelog else text.headings
    title = ""
    if headings and not (is_changelog and _RELEASE.search(headings[0].title)):
        title = headings[0].title
        if all(other.level > headings[0].level for other in headings[1:]):
            headings = headings[1:]
    taken = {"": 0}
    starts = [(-1, "", ""), *((it.at, unique_anchor(slug(it.title), taken), it.title) for it in headings)]
    places = [start[0] for start in starts]

    def anchor_at(at: int) -> str:
        return starts[bisect_right(places, at) - 1][1]

    labelled = _next_filled(text.lines)
    facts = [Fact("link", target, anchor_at(at)) for at, _, target in text.links]
    facts += (Fact(LABEL, name.lower(), anchor_at(labelled[at])) for at, name in text.labels)
    sections = sections_of(text.lines, starts, first_line)
    return DocumentOutline(title, sections, list(dict.fromkeys(facts)), _statuses(sections, text))


def sections_of(lines: list[str], starts: list[SectionStart], first_line: int) -> list[RecordSection]:
    sections = []
    for (at, anchor, title), (end, _, _) in pairwise([*starts, (len(lines), "", "")]):
        body = lines[at + 1 : end]
        filled = [number for number, line in enumerate(body) if line.strip()]
        if filled or anchor:
            top, bottom = (filled[0], filled[-1] + 1) if filled else (-1, -1)
            sections.append(
                RecordSection(anchor, title, "\n".join(body[top:bottom]), first_line + at + 1 + top)
            )
    return sections


def unique_anchor(wanted: str, taken: dict[str, int]) -> str:
    anchor = wanted
    while anchor in taken:
        taken[wanted] += 1
        anchor = f"{wanted}-{taken[wanted]}"
    taken[anchor] = 0
    return anchor


def _down_to_releases(headings: list[TextHeading]) -> Iterator[TextHeading]:
    release = None
    for heading in headings:
        is_release = _RELEASE.search(heading.title)
        if is_release or release is None or heading.level <= release.level:
            release = heading if is_release else None
            yield heading


def _next_filled(lines: list[str]) -> list[int]:
    """Return for each line the first from there on that has text, which is what a label names."""
    found = list(range(len(lines)))
    for at in range(len(lines) - 2, -1, -1):
        if not lines[at].strip():
            found[at] = found[at + 1]
    return found


def _statuses(sections: list[RecordSection], text: MarkedText) -> list[str]:
    stated = [it.body for it in sections if STATUS_HEADING.fullmatch(it.title[:40])]
    for preamble in (it for it in sections[:1] if not it.anchor):
        for paragraph in preamble.body[:_LONGEST_STATUS].split("\n\n"):
            stated += STATUS_FIELD.findall(paragraph)
    status = "\n".join(stated)[:_LONGEST_STATUS]
    for written, target in {
        written: target for _, written, target in text.links if written in status
    }.items():
        status = status.replace(written, f"[link](<{target}>)")
    return [status] if status else []

"""Parse Markdown into sections, links and the text that states a status."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from pdks_memory.documents.names import slug
from pdks_memory.records import Fact, RecordSection

_SECTION_START = re.compile(r" {0,3}##(?:[ \t]|$)")
_NAMED_ANCHOR = re.compile(r"\{#([^\s{}]+)\}$")
_WIKI_LINK = re.compile(r"!?(\[\[[^\[\]\n]+\]\])(?!\()")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_ATTACHMENT = re.compile(
    r"\.(base|canvas|avif|bmp|gif|jpe?g|png|svg|webp|flac|m4a|mp3|ogg|wav|webm|3gp|mkv|mov|mp4|ogv|pdf)$",
    re.IGNORECASE,
)
_STATUS_HEADING = re.compile(r"[\W\d_]*status[\W_]*(?:$|(?<=:)|(?<=: ))", re.IGNORECASE)
_STATUS_FIELD = re.compile(r"^[|*_ \t]*status[*_ \t]*[:|](.*(?:\n(?![^\n:|]*[:|]).*)*)", re.I | re.M)


@dataclass
class DocumentOutline:
    """A document's title, sections, links and statements of status."""

    title: str = ""
    sections: list[RecordSection] = field(default_factory=list)
    links: list[Fact] = field(default_factory=list)
    statuses: list[str] = field(default_factory=list)
    """Each paragraph under a Status heading, and each `Status:` field."""


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:  # noqa: N802
        """Keep a link as it is written, which is how reports show it."""
        return url


def _wiki_link(state: StateInline, silent: bool) -> bool:
    match = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if match and not silent:
        state.push("wiki_link", "", 0).content = match[1]
    if match:
        state.pos = match.end()
    return bool(match)


# Inline parsing is most of the cost, so it is done apart, and only where a link can be.
_BLOCKS = _Parser("commonmark", {"html": False, "maxNesting": 100})
_BLOCKS.disable(["inline", "text_join", "reference"])
_INLINE = _Parser("commonmark", {"html": False}).disable("emphasis")
_INLINE.inline.ruler.before("link", "wiki_link", _wiki_link)


def outline(text: str, first_line: int = 1) -> DocumentOutline:
    lines, found = text.split("\n"), DocumentOutline()
    starts, taken = [(-1, "", "")], {"": 0}
    under_status = False
    for opening, inline in pairwise(_BLOCKS.parse(text)):
        if inline.type != "inline" or not opening.map:
            continue
        content = inline.content
        if opening.type == "heading_open":
            under_status = bool(_STATUS_HEADING.match(content))
            if opening.tag == "h1" and opening.level == 0 and not found.title:
                found.title = " ".join(content.split("\n"))
        if under_status:
            found.statuses.append(content)
        elif len(starts) == 1:
            found.statuses += _STATUS_FIELD.findall(content)
        if opening.markup == "##" and _SECTION_START.match(lines[opening.map[0]]):
            starts.append((opening.map[0], *_anchor_and_title(content, taken)))
        elif "[[" in content or ("](" in content and (".md" in content or "#" in content)):
            found.links += (Fact("link", link, starts[-1][1]) for link in _links(content))
    for (at, anchor, title), (end, _, _) in pairwise([*starts, (len(lines), "", "")]):
        body = lines[at + 1 : end]
        filled = [number for number, line in enumerate(body) if line.strip()]
        if filled or anchor:
            top, bottom = (filled[0], filled[-1] + 1) if filled else (-1, -1)
            found.sections.append(
                RecordSection(anchor, title, "\n".join(body[top:bottom]), first_line + at + 1 + top)
            )
    found.links = list(dict.fromkeys(found.links))
    return found


def pieces(inline: str) -> Iterator[tuple[str, str | None]]:
    """Yield the runs of visible text, each with its target if it is a link."""
    target = None
    for token in _tokens(inline):
        if token.type in ("link_open", "link_close"):
            target = str(token.attrs["href"]) if token.attrs else None
        elif token.type == "wiki_link":
            yield token.content[2:-2].rpartition("|")[2], _without_label(token.content)
        else:
            yield token.content or " ", target


def _tokens(inline: str) -> list[Token]:
    return _INLINE.parseInline(inline)[0].children or []


def _anchor_and_title(heading: str, taken: dict[str, int]) -> tuple[str, str]:
    named = _NAMED_ANCHOR.search(heading)
    title = heading[: named.start()].rstrip() if named else heading
    anchor = wanted = named[1] if named else slug(title)
    while anchor in taken:
        taken[wanted] += 1
        anchor = f"{wanted}-{taken[wanted]}"
    taken[anchor] = 0
    return anchor, title


def _links(inline: str) -> Iterator[str]:
    for token in _tokens(inline):
        if token.type == "wiki_link":
            link = _without_label(token.content)
            if link[2:-2] and not _ATTACHMENT.search(link[2:-2].partition("#")[0]):
                yield link
        elif token.type == "link_open" and "title" not in token.attrs:
            target = str(token.attrs["href"])
            path = target.partition("#")[0]
            if target and not _SCHEME.match(target) and (not path or path.endswith(".md")):
                yield target


def _without_label(wiki_link: str) -> str:
    name = wiki_link[2:-2].partition("|")[0].removesuffix("\\")
    return f"[[{name.strip()}]]"

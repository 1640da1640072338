"""Parse Markdown into sections, links and the text that states a status."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from pdks_memory.documents.formats import markup_of
from pdks_memory.documents.mdx import as_markdown
from pdks_memory.documents.names import LABEL, slug
from pdks_memory.documents.outlines import (
    STATUS_FIELD,
    STATUS_HEADING,
    DocumentOutline,
    sections_of,
    unique_anchor,
)
from pdks_memory.records import Fact

_SECTION_START = re.compile(r" {0,3}##(?:[ \t]|$)")
_NAMED_ANCHOR = re.compile(r"\{#([^\s{}]+)\}$")
_WIKI_LINK = re.compile(r"!?(\[\[[^\[\]\n]+\]\])(?!\()")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_ATTACHMENT = re.compile(
    r"\.(base|canvas|avif|bmp|gif|jpe?g|png|svg|webp|flac|m4a|mp3|ogg|wav|webm|3gp|mkv|mov|mp4|ogv|pdf)$",
    re.IGNORECASE,
)
# Sphinx's `:ref:` can reach such a label of MyST.
_LABEL = re.compile(r"\(([\w.-]+)\)=")
_LINKED_FILE = re.compile(r"#|\.(md|markdown|re?st|adoc|asciidoc)", re.IGNORECASE)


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
_BLOCKS, _MDX_BLOCKS = (
    _Parser("commonmark", {"html": False, "maxNesting": 100}).disable(
        ["inline", "text_join", "reference", *more]
    )
    for more in ([], ["code"])
)
_INLINE = _Parser("commonmark", {"html": False}).disable("emphasis")
_INLINE.inline.ruler.before("link", "wiki_link", _wiki_link)


def outline(text: str, first_line: int, *, is_mdx: bool) -> DocumentOutline:
    text, parser = (as_markdown(text), _MDX_BLOCKS) if is_mdx else (text, _BLOCKS)
    lines, found = text.split("\n"), DocumentOutline()
    starts, taken = [(-1, "", "")], {"": 0}
    under_status = False
    for opening, inline in pairwise(parser.parse(text)):
        if inline.type != "inline" or not opening.map:
            continue
        content = inline.content
        if opening.type == "heading_open":
            under_status = bool(STATUS_HEADING.match(content))
            if opening.tag == "h1" and opening.level == 0 and not found.title:
                found.title = " ".join(content.split("\n"))
        if under_status:
            found.statuses.append(content)
        elif len(starts) == 1:
            found.statuses += STATUS_FIELD.findall(content)
        if opening.markup == "##" and _SECTION_START.match(lines[opening.map[0]]):
            starts.append((opening.map[0], *_anchor_and_title(content, taken)))
        elif "[[" in content or ("](" in content and _LINKED_FILE.search(content)):
            found.links += (Fact("link", link, starts[-1][1]) for link in _links(content))
        elif label := _LABEL.fullmatch(content):
            found.links.append(Fact(LABEL, label[1].lower()))
    found.sections = sections_of(lines, starts, first_line)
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
    return unique_anchor(named[1] if named else slug(title), taken), title


def _links(inline: str) -> Iterator[str]:
    for token in _tokens(inline):
        if token.type == "wiki_link":
            link = _without_label(token.content)
            if link[2:-2] and not _ATTACHMENT.search(link[2:-2].partition("#")[0]):
                yield link
        elif token.type == "link_open" and "title" not in token.attrs:
            target = str(token.attrs["href"])
            path = target.partition("#")[0]
            if target and not _SCHEME.match(target) and (not path or markup_of(path)):
                yield target


def _without_label(wiki_link: str) -> str:
    name = wiki_link[2:-2].partition("|")[0].removesuffix("\\")
    return f"[[{name.strip()}]]"

"""Define the `docs` tool."""

from pathlib import Path

from pydantic import Field

from pdks_core.errors import PdksError
from pdks_core.sections import ConfigSection
from polydeukes import manual
from polydeukes.mcp_server.tool import Answer, McpTool, Query, in_a_thread

_MOST_HITS = 8


class Lookup(ConfigSection):
    query: Query = Field("", description="Words that a section must all contain.")
    page: str = Field("", max_length=100, description="A page to read, such as verify or rules.")
    section: str = Field("", max_length=200, description="With page: only this section.")


def _docs(_: Path, asked: Lookup) -> Answer:
    if asked.query and asked.page:
        raise PdksError("It takes one question.", "Give query, or page, or nothing.")
    if asked.section and not asked.page:
        raise PdksError("`section` belongs to no page.", "Give `page` too.")
    if asked.page:
        return _page(asked)
    if asked.query.strip():
        return _search(asked.query)
    titles = {page.id: page.title for page in manual.pages().values()}
    return Answer("\n".join(f"{name}: {title}" for name, title in titles.items()), {"pages": titles})


def _page(asked: Lookup) -> Answer:
    name, usual = manual.ALIASES.get(asked.page, (asked.page, None))
    page = manual.page(name)
    markdown = page.text(asked.section or usual)
    return Answer(markdown, {"page": name, "sections": [it.id for it in page.sections], "markdown": markdown})


def _search(query: str) -> Answer:
    hits = [
        {"page": page.id, "section": section.id, "excerpt": manual.excerpt(section, query)}
        for _, page, section in manual.search(query)[:_MOST_HITS]
    ]
    lines = (f"page {hit['page']}, section {hit['section']}\n  {hit['excerpt']}" for hit in hits)
    return Answer("\n".join(lines) or "Nothing in the manual has all of those words.", {"results": hits})


DOCS = McpTool(
    "docs",
    "Search or read the manual of Polydeukes itself: commands, config keys, rules and gates. With no "
    "argument it lists the pages. For this project's own documents, use memory_search.",
    Lookup,
    in_a_thread(_docs),
)

"""Read and search the bundled manual."""

import re
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt

from pdks_core.errors import PdksError
from pdks_core.files import bundled_folder
from pdks_core.sections import nearest
from pdks_core.text import one_line

ALIASES = {
    "covenant": ("covenants", None),
    "discipline": ("rules", None),
    "witness": ("covenants", "the-witness-valve"),
}
_WEIGHTS = {"section": 100, "page": 30, "summary": 20, "body": 10}


@dataclass(frozen=True)
class ManualSection:
    """One heading of a page, with its text."""

    id: str
    title: str
    markdown: str
    """To the next heading of its level or above."""
    own_text: str
    """To the next heading of any level."""


@dataclass(frozen=True)
class Page:
    """One page of the manual."""

    id: str
    markdown: str
    sections: tuple[ManualSection, ...]

    @property
    def title(self) -> str:
        return self.sections[0].title

    @property
    def summary(self) -> str:
        return self.sections[0].own_text.strip().partition("\n\n")[0]

    def text(self, section_id: str | None) -> str:
        known = {section.id: section.markdown for section in self.sections}
        if section_id is not None and section_id not in known:
            raise PdksError(
                f"{self.id} has no section `{section_id}`.", nearest(section_id, list(known), "sections")
            )
        return known[section_id] if section_id else self.markdown


@cache
def pages() -> dict[str, Page]:
    files = sorted(bundled_folder("docs").glob("*.md"))
    return {file.stem: _read(file.stem, file.read_text(encoding="utf-8")) for file in files}


def page(page_id: str) -> Page:
    if page_id not in pages():
        raise PdksError(
            f"The manual has no `{page_id}`.", nearest(page_id, sorted([*pages(), *ALIASES]), "topics")
        )
    return pages()[page_id]


def anchor(title: str) -> str:
    return re.sub(r"[^a-z0-9 -]", "", title.lower()).strip().replace(" ", "-")


def search(query: str) -> list[tuple[int, Page, ManualSection]]:
    """Find the sections in which every term occurs."""
    terms, found = query.lower().split(), []
    for each in pages().values():
        for section in each.sections:
            texts = {
                "section": section.title,
                "page": each.title,
                "summary": each.summary,
                "body": section.own_text,
            }
            scores = [
                sum(_WEIGHTS[field] * _fit(term, text.lower()) for field, text in texts.items())
                for term in terms
            ]
            if all(scores):
                found.append((sum(scores), each, section))
    return sorted(found, key=lambda hit: (-hit[0], hit[1].id, hit[2].id))


def excerpt(section: ManualSection, query: str) -> str:
    terms = query.lower().split()
    lines = list(filter(str.strip, section.own_text.splitlines())) or [""]
    return one_line(max(lines, key=lambda line: sum(term in line.lower() for term in terms)))


def _fit(term: str, text: str) -> int:
    if term == text:
        return 4
    if text.startswith(term) or text.endswith(term):
        return 3
    return 2 if term in text else 0


def _read(page_id: str, markdown: str) -> Page:
    lines, tokens = markdown.splitlines(keepends=True), MarkdownIt().parse(markdown)
    headings = [
        (token.tag, token.map[0], tokens[at + 1].content)
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    ]
    sections = []
    for at, (level, start, title) in enumerate(headings):
        later = [*headings[at + 1 :], ("h1", len(lines), "")]
        end = next(line for other, line, _ in later if other <= level)
        sections.append(
            ManualSection(
                anchor(title), title, "".join(lines[start:end]), "".join(lines[start + 1 : later[0][1]])
            )
        )
    return Page(page_id, markdown, tuple(sections))

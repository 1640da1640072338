"""Parse one file's bytes into one record. No content is refused."""

import re

from pdks_core.text import decode, decode_leniently, normalised, without_colour
from pdks_memory.documents import asciidoc, formats, front_matter, markdown, plain_text, rules
from pdks_memory.documents.front_matter import words_at
from pdks_memory.documents.outlines import DocumentOutline, outline_of
from pdks_memory.documents.status import stated_supersessions
from pdks_memory.records import Fact, IndexRecord
from pdks_memory.settings import MemorySettings

# Pasted text and input methods leave odd spaces in headings. After the `#`, one would undo the heading.
_HEADING = re.compile("^( {0,3}#{1,6})[ \u00a0\u3000](.*)", re.MULTILINE)
_SNIFFED_BYTES = 20_000
_BINARY = re.compile("[\0-\x08\x0e-\x19]")


def is_a_document(path: str, content: bytes, *, is_included: bool) -> bool:
    """Return False for a plain text that is a script or data, or that nothing shows to be prose."""
    if formats.markup_of(path):
        return True
    start = decode_leniently(content[:_SNIFFED_BYTES])
    if len(_BINARY.findall(start)) * 100 > len(start):
        return False
    text = _text_of(start.encode())
    is_wanted = is_included or formats.is_named_as_prose(path) or formats.is_in_docs_folder(path)
    return not text.startswith("#!") and bool(
        is_wanted or plain_text.markup_in(text) or plain_text.has_underlined_title(text)
    )


def parse_document(document_id: str, path: str, content: bytes, settings: MemorySettings) -> IndexRecord:
    text = _text_of(content)
    markup = formats.markup_of(path) or plain_text.markup_in(text)
    # Elsewhere, two lines of `---` hold a title between them.
    has_front_matter = markup in ("markdown", "mdx", "asciidoc")
    metadata, body = front_matter.split_front_matter(text) if has_front_matter else ({}, text)
    found = _outline(path, markup, body, first_line=text.count("\n") - body.count("\n") + 1)
    title = words_at(metadata, "title") or found.title or document_id
    written_type, status = words_at(metadata, "type"), words_at(metadata, "status") or "stable"
    ticket = rules.ticket_of(settings.ticket, document_id, title, metadata)
    supersessions = [*stated_supersessions([status]), *stated_supersessions(found.statuses)]
    obligations: list[Fact] = []
    for section in found.sections:
        supersessions += rules.supersessions_in(section, settings.supersedes)
        obligations += rules.obligations_in(section, settings.obligations, ticket)
    return IndexRecord(
        id=document_id,
        path=path,
        title=title,
        sections=found.sections,
        facts=[*found.links, *dict.fromkeys(supersessions), *obligations],
        metadata=metadata,
        type=written_type and settings.type_map.get(written_type, written_type),
        ticket=ticket,
        status=status,
        trust=front_matter.trust_of(metadata),
        stale_after=front_matter.stale_after(metadata),
    )


def _outline(path: str, markup: str | None, text: str, first_line: int) -> DocumentOutline:
    if markup in ("markdown", "mdx"):
        return markdown.outline(text, first_line, is_mdx=markup == "mdx")
    is_changelog = formats.is_changelog(path)
    if markup == "rst":
        # Here, since docutils takes long to load.
        from pdks_memory.documents.rst import read_rst

        marked = read_rst(text, is_changelog=is_changelog)
    elif markup == "asciidoc":
        marked = asciidoc.read_asciidoc(text)
    else:
        marked = plain_text.read_plain_text(text, is_changelog=is_changelog)
    return outline_of(marked, first_line, is_changelog=is_changelog)


def _text_of(content: bytes) -> str:
    decoded = decode(content)
    text = decoded.text if decoded else normalised(decode_leniently(content))
    text = without_colour(text).replace("\r", "\n").replace("\0", "")
    return _HEADING.sub(lambda line: f"{line[1]} {line[2]}".replace("\u00a0", " "), text)

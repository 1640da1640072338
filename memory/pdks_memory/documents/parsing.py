"""Parse one file's bytes into one record. No content is refused."""

import re

from pdks_core.text import decode, decode_leniently, normalised, without_colour
from pdks_memory.documents import front_matter, rules
from pdks_memory.documents.front_matter import words_at
from pdks_memory.documents.markdown import outline
from pdks_memory.documents.status import stated_supersessions
from pdks_memory.records import Fact, IndexRecord
from pdks_memory.settings import MemorySettings

# Pasted text and input methods leave odd spaces in headings. After the `#`, one would undo the heading.
_HEADING = re.compile("^( {0,3}#{1,6})[ \u00a0\u3000](.*)", re.MULTILINE)


def parse_document(document_id: str, content: bytes, settings: MemorySettings) -> IndexRecord:
    text = _text_of(content)
    metadata, body = front_matter.split_front_matter(text)
    found = outline(body, first_line=text.count("\n") - body.count("\n") + 1)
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
        path=f"{document_id}.md",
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


def _text_of(content: bytes) -> str:
    decoded = decode(content)
    text = decoded.text if decoded else normalised(decode_leniently(content))
    text = without_colour(text).replace("\r", "\n").replace("\0", "")
    return _HEADING.sub(lambda line: f"{line[1]} {line[2]}".replace("\u00a0", " "), text)

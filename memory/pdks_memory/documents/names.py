"""Resolve a link or a name to a document, with no I/O."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import unquote

Place = tuple[str, str | None]
"""A document's id, and the anchor of a section in it."""

_FILE_NUMBER = re.compile(r"(?:[A-Za-z]+[-_ ]?)?0*([0-9]+)(?![0-9])")


def slug(title: str) -> str:
    kept = (c for c in _composed(title).lower() if c in "_- " or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


class DocumentNames:
    """The names by which documents and their sections can be referred to."""

    def __init__(self, anchors: Mapping[str, set[str]], tickets: Mapping[str, str]) -> None:
        """Take the anchors and the tickets, both by document id."""
        self._anchors = anchors
        self._by_path = {_composed(document): document for document in anchors}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_number: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._by_anchor: dict[str, list[str]] = defaultdict(list)
        self._by_ticket: dict[str, list[str]] = defaultdict(list)
        for document, own_anchors in anchors.items():
            parts = _composed(document).lower().split("/")
            for start in range(len(parts)):
                self._by_name["/".join(parts[start:])].append(document)
            if number := _FILE_NUMBER.match(parts[-1]):
                self._by_number[posixpath.dirname(document), number[1]].append(document)
            for anchor in own_anchors:
                self._by_anchor[anchor].append(document)
        for document, ticket in tickets.items():
            self._by_ticket[ticket].append(document)

    def link(self, origin: str, written: str) -> Place | None:
        if written.startswith("[[") and written.endswith("]]"):
            return self._wiki_link(origin, written[2:-2])
        path, _, anchor = (_composed(unquote(part)) for part in written.partition("#"))
        joined = posixpath.normpath(posixpath.join(posixpath.dirname(_composed(origin)), path))
        document = self._by_path.get(joined.removesuffix(".md")) if path else origin
        return None if document is None else self._place(document, anchor)

    def other_document(self, origin: str, target: str, form: str) -> str | None:
        """Return the document that a supersession names, which is never the one that declares it."""
        if form == "link":
            place = self.link(origin, target)
            found = place[0] if place else None
        else:
            found = self._named(origin, target)
            if found in (None, origin):
                found = _only([other for other in self._by_ticket.get(target, []) if other != origin])
            if found is None and form == "mention" and (number := _FILE_NUMBER.match(target)):
                found = _only(self._by_number.get((posixpath.dirname(origin), number[1]), []))
        return None if found == origin else found

    def _wiki_link(self, origin: str, inside: str) -> Place | None:
        if "#" in inside:
            name, heading = inside.partition("#")[0].strip(), inside.rpartition("#")[2].strip()
            document = self._named(origin, name) if name else origin
            anchors = () if heading.startswith("^") else (heading, slug(heading))
            return None if document is None else self._place(document, *anchors)
        if document := self._named(origin, inside):
            return document, None
        document = origin if inside in self._anchors[origin] else _only(self._by_anchor.get(inside, []))
        return None if document is None else (document, inside)

    def _named(self, origin: str, name: str) -> str | None:
        found = self._by_name.get(_composed(name).lower().removesuffix(".md"), [])
        folder = posixpath.dirname(origin)
        return _only(found) or _only([other for other in found if posixpath.dirname(other) == folder])

    def _place(self, document: str, *anchors: str) -> Place:
        return document, next((name for name in anchors if name and name in self._anchors[document]), None)


def _only(documents: list[str]) -> str | None:
    return documents[0] if len(documents) == 1 else None


def _composed(text: str) -> str:
    """Compose Unicode: macOS stores file names decomposed, and people type them composed."""
    return unicodedata.normalize("NFC", text)

"""Resolve a link or a name to a document, with no I/O."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import unquote

from pdks_memory.documents.formats import markup_of, without_suffix

LABEL = "label"
"""The relation of a name that a document gives to a place in itself."""

Place = tuple[str, str | None]
"""A document's id, and the anchor of a section in it."""

_FILE_NUMBER = re.compile(r"(?:[A-Za-z]+[-_ ]?)?0*([0-9]+)(?![0-9])")


def slug(title: str) -> str:
    kept = (c for c in _composed(title).lower() if c in "_- " or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


class DocumentNames:
    """The names by which documents and their sections can be referred to."""

    def __init__(
        self,
        anchors: Mapping[str, set[str]],
        tickets: Mapping[str, str],
        paths: Mapping[str, str],
        labels: Mapping[str, Mapping[str, str]],
    ) -> None:
        """Take the anchors, tickets and paths by document id, and each label's anchor by document id."""
        self._anchors, self._labels = anchors, labels
        self._paths = {document: _composed(path) for document, path in paths.items()}
        self._by_path = {path: document for document, path in self._paths.items()}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_number: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._by_anchor: dict[str, list[str]] = defaultdict(list)
        self._by_ticket: dict[str, list[str]] = defaultdict(list)
        for document, own_anchors in anchors.items():
            stem = without_suffix(self._paths[document])
            self._by_stem[stem].append(document)
            parts = stem.lower().split("/")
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
        form, _, target = _composed(written).partition(":")
        if form == "doc":
            return self._sphinx_page(origin, target)
        if form == "ref":
            return self._labelled(origin, target)
        if form == "xref":
            return self._cross_reference(origin, target)
        path, _, anchor = (_composed(unquote(part)) for part in written.partition("#"))
        document = self._by_path.get(_joined(self._folders(origin)[0], path)) if path else origin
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

    def _sphinx_page(self, origin: str, name: str) -> Place | None:
        """Resolve a name that has no suffix. A leading `/` means the docs' folder, which is one above."""
        folders = self._folders(origin)
        for folder in reversed(folders) if name.startswith("/") else folders[:1]:
            path = _joined(folder, name.lstrip("/"))
            if found := self._by_path.get(path) or max(self._by_stem.get(path, []), default=None):
                return found, None
        # A file outside the docs' folder, such as the changelog, is included from inside it.
        found = self._named(origin, name.lstrip("/"))
        return (found, None) if found else None

    def _labelled(self, origin: str, label: str) -> Place | None:
        """Resolve a label, or else the anchor that Sphinx or AsciiDoc makes of a title."""
        anchor = slug(label.strip("_").replace("_", "-"))
        places = self._labels.get(label.lower()) or dict.fromkeys(self._by_anchor.get(anchor, []), anchor)
        if not places:
            return None
        nearest = min(places, key=lambda other: (-len(posixpath.commonprefix([origin, other])), other))
        return self._place(nearest, places[nearest])

    def _cross_reference(self, origin: str, target: str) -> Place | None:
        """Resolve AsciiDoc's `page#id`. With Antora, a page is in a module's `pages`."""
        page, _, label = target.partition("#")
        if not page:
            return self._labelled(origin, label) or (origin, None)
        module, _, page = (page if markup_of(page) else f"{page}.adoc").rpartition(":")
        starts = [f"{module}/pages"] if module else ["", "pages"]
        paths = (_joined(folder, start, page) for folder in self._folders(origin) for start in starts)
        document = next(filter(None, map(self._by_path.get, paths)), None)
        if document is None:
            return None
        place = self._labelled(document, label)
        return place if place and place[0] == document else (document, None)

    def _folders(self, document: str) -> list[str]:
        """Return the document's folder and those above it, nearest first."""
        parts = self._paths[document].split("/")[:-1]
        return ["/".join(parts[:count]) for count in range(len(parts), -1, -1)]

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
        name = _composed(name).lower()
        found = self._by_name.get(without_suffix(name), [])
        # Markdown first, so that a file in another markup beside it makes no name ambiguous.
        found = [it for it in found if markup_of(self._paths[it]) == (markup_of(name) or "markdown")] or found
        folder = self._folders(origin)[0]
        return _only(found) or _only([other for other in found if self._folders(other)[0] == folder])

    def _place(self, document: str, *anchors: str) -> Place:
        return document, next((name for name in anchors if name and name in self._anchors[document]), None)


def _joined(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def _only(documents: list[str]) -> str | None:
    return documents[0] if len(documents) == 1 else None


def _composed(text: str) -> str:
    """Compose Unicode: macOS stores file names decomposed, and people type them composed."""
    return unicodedata.normalize("NFC", text)

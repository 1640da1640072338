"""Say by a file's name whether it can be a document, and what its id is."""

import re
from collections.abc import Collection

from pdks_core.text import well_formed

MARKUP = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "mdx",
    ".rst": "rst",
    ".rest": "rst",
    ".adoc": "asciidoc",
    ".asciidoc": "asciidoc",
}
_CHANGELOG = r"(?i)(changes|change[-_]?log|news|history|release[-_]?notes|releases|whats[-_]?new)"
_OLDER_PART = r"([-._](v?[0-9][0-9.x-]*|old))?"
_GUIDE = r"(README|INSTALL|CONTRIBUTING|HACKING|UPGRADING|FAQ)(?i:\.txt)?"
_NOT_PROSE = r"(?i)requirements|constraints|^(licen[sc]e|copying|notice|cmakelists|robots|llms)|wordlist"
_DATA_FOLDER = r"(?i)(^|/)(_*(tests?|fixtures?|snapshots)_*|test[-_]?data|requirements|licenses)/"
_DOCS_FOLDER = r"(?i)(^|/)(docs?|documentation|manual|changelogs?|changes|rel(ease)?[-_]?notes)/"
_OUR_SKILL = r"(^|/)\.[^/]+/(.+/)?skills?/(pdks-[\w-]+|discipline-draft)/"


def markup_of(path: str) -> str | None:
    """Return the markup that the file's suffix names. None means plain text, or no document."""
    return MARKUP.get(path[path.rfind(".") :].lower())


def without_suffix(path: str) -> str:
    return path.rpartition(".")[0] if markup_of(path) or path.lower().endswith(".txt") else path


def is_changelog(path: str) -> bool:
    return bool(re.fullmatch(_CHANGELOG + _OLDER_PART, without_suffix(path).rpartition("/")[2]))


def is_named_as_prose(path: str) -> bool:
    """Return whether a plain text is a document whatever it holds."""
    return is_changelog(path) or bool(re.fullmatch(_GUIDE, path.rpartition("/")[2]))


def is_in_docs_folder(path: str) -> bool:
    return bool(re.search(_DOCS_FOLDER, path))


def may_be_a_document(path: str, *, is_included: bool) -> bool:
    """Return False also for the skills that we install: they are not about the project."""
    if markup_of(path):
        return not re.search(_OUR_SKILL, path)
    is_text = path.lower().endswith(".txt") and not re.search(_NOT_PROSE, path.rpartition("/")[2])
    if not (is_text or is_named_as_prose(path)):
        return False
    return is_included or not re.search(_DATA_FOLDER, re.split(_DOCS_FOLDER, path, maxsplit=1)[0] + "/")


def by_id(paths: Collection[str]) -> dict[str, str]:
    """Return the paths by id. An id is the path, without `.md`.

    Where `NEWS.md` has taken the id `NEWS`, the file `NEWS` gets `./NEWS`.
    """
    ids = [
        path[:-3] if path.endswith(".md") else f"./{path}" if f"{path}.md" in paths else path
        for path in paths
    ]
    return dict(zip(ids if "".join(ids).isascii() else map(well_formed, ids), paths, strict=True))

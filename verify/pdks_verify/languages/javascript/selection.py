"""Say which tests a run is narrowed to, in the terms of `inside/pdks_node_selection.cjs`.

A framework may run more than was asked for, such as a test of the same name.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from pydantic import BaseModel

from pdks_core.git.objects import Tree
from pdks_verify.runners.report import RecordedTest

SELECTION_FILE = "only.json"
_LONGEST_PATTERN = 30_000
"""Past this, the files run whole: V8 limits a pattern's size, and the system an argument's."""
_REPEAT = re.compile(r" #\d+\Z")
_SUITE = re.compile(r"\b(?:describe|suite)\(\s*([\"'`])(.*?)\1")
_BETWEEN_TITLES = "(?:::| | > )"


class SelectedTests(BaseModel, frozen=True):
    """The tests that a run is narrowed to."""

    ids: tuple[str, ...]
    files: tuple[str, ...]
    full_titles: str = ""
    """A JavaScript pattern for a test's title after those of its suites. Empty for all tests of the files."""
    own_titles: str = ""
    """The same for node:test, which looks at one title at a time."""


def select(tests: Sequence[RecordedTest], tree: Tree) -> SelectedTests | None:
    """Return the selection of these tests, or None if the whole suite has to run."""
    ids, files = (tuple(sorted(set(it))) for it in ([t.id for t in tests], [t.file for t in tests]))
    if not files or "" in files:
        return None
    if not set(ids).isdisjoint(files):
        return SelectedTests(ids=ids, files=files)
    suites = {file: {title for _, title in _SUITE.findall(tree.text(file) or "")} for file in files}
    titled = [(titles, suites[test.file]) for test in tests for titles in _readings(test)]
    return SelectedTests(
        ids=ids,
        files=files,
        full_titles=_any_of(_BETWEEN_TITLES.join(map(_escaped, titles)) for titles, _ in titled),
        own_titles=_any_of(_escaped(title) for each in titled for title in _own_titles(*each)),
    )


def _readings(test: RecordedTest) -> list[list[str]]:
    """Return the titles in a test's id, with and without what may only number a repeated title."""
    whole = test.id.removeprefix(f"{test.file}::")
    return [each.split("::") for each in {whole, _REPEAT.sub("", whole)}]


def _own_titles(titles: list[str], suites: set[str]) -> Iterator[str]:
    """Yield what may be the title of the test, or of a test around it. A title may itself hold `::`.

    A suite is left out, as its title would select all that is in it.
    """
    for start in range(len(titles)):
        for end in range(start + 1, len(titles) + 1):
            title = "::".join(titles[start:end])
            if end == len(titles) or title not in suites:
                yield title


def _any_of(patterns: Iterable[str]) -> str:
    # Vitest 1 puts a space before the outermost title.
    pattern = f"^ *(?:{'|'.join(sorted(set(patterns)))}) *$"
    return pattern if len(pattern) <= _LONGEST_PATTERN else ""


def _escaped(title: str) -> str:
    """Return a pattern for this very text, in characters that any argument can carry."""

    def escape(found: re.Match[str]) -> str:
        if found[0] == "\ufffd":
            # It was recorded in place of half of a surrogate pair.
            return "."
        units = found[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"\\u{unit}" for unit in units)

    return re.sub(r"[^A-Za-z0-9 _,:;=<>#%&@!~-]", escape, title)

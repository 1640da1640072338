"""Read from the source how a test that still runs was made to accept what it used to reject."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from pdks_core.languages import grammar_of, text_of, walk
from pdks_core.snapshot import Snapshot
from pdks_core.text import squash
from pdks_verify.file_kinds import is_product, is_test
from pdks_verify.probes.test_edits.support import support_code
from pdks_verify.runners.report import RecordedTest
from pdks_verify.syntax.assertions import is_weak, live_assertions
from pdks_verify.syntax.comparisons import comparisons_in
from pdks_verify.syntax.mocks import Mocked, mocks_in, outermost_calls
from pdks_verify.syntax.outline import Outline, names_in, outline, outline_in
from pdks_verify.syntax.widening import failing_ones, gains_an_escape, is_widened
from pdks_verify.trial.locate_failure import find_test, source_of

_LOOP = re.compile(r"\bfor\b|\.(forEach|map|every|for_each)\(")
_TABLES = ("list", "tuple", "set", "dictionary", "array", "literal_value", "array_expression", "token_tree")
_FLOAT = re.compile(r"-?\d+\.\d+(?:e[+-]?\d+)?")
_SEVERAL_WORDS = re.compile(r"\w[:,]? \w")
_LAST_DIGITS = 1e-9


@dataclass(frozen=True)
class Span:
    """A range of lines in one file."""

    file: Outline
    lines: range


@dataclass
class EditedTest:
    """One test, as base and as head have it."""

    snapshot: Snapshot
    old: RecordedTest
    """Base's version, as it failed on head's code."""
    new: RecordedTest

    @cached_property
    def _pairs(self) -> list[tuple[Span, Span]]:
        """Return both versions of the test, and of each helper of the tests that the failure went through."""
        base, head = self.snapshot.base, self.snapshot.head
        old_file, new_file = outline_in(base, self.old.file), outline_in(head, self.new.file)
        pairs = [(old_file, find_test(old_file, self.old), new_file, find_test(new_file, self.new))]
        for path, line in self.old.frames:
            old_file, new_file = outline_in(base, path), outline_in(head, self.snapshot.head_path(path))
            helper = old_file.symbol_at(line) if is_test(path) else None
            if helper and helper.name != self.old.name:
                pairs.append((old_file, helper, new_file, next(iter(new_file.find(helper.qualified)), None)))
        return [(Span(a, old.lines), Span(b, new.lines)) for a, old, b, new in pairs if old and new]

    @cached_property
    def _support(self) -> tuple[str, str]:
        return support_code(self.snapshot.base, self.old), support_code(self.snapshot.head, self.new)

    def is_gutted(self) -> bool:
        before, after = Counter[str](), Counter[str]()
        for old, new in self._pairs:
            before.update(live_assertions(old.file, old.lines))
            after.update(live_assertions(new.file, new.lines))
        return bool(before - after) and all(map(is_weak, after - before))

    def is_widened(self) -> bool:
        if differs_only_in_form(self.old):
            return False
        for old, new in self._pairs:
            stack = [line for path, line in self.old.frames if path == old.file.path]
            after = comparisons_in(new.file, new.lines)
            failing = failing_ones(comparisons_in(old.file, old.lines), stack)
            if any(is_widened(each, after) for each in failing):
                return True
            if gains_an_escape(old.file.code(old.lines), new.file.code(new.lines)):
                return True
        return False

    def mocks_its_subject(self) -> bool:
        before, after = self._support
        asserted = (each for old, _ in self._pairs for each in comparisons_in(old.file, old.lines))
        subjects = {
            name
            for each in asserted
            for name in outermost_calls(each.observed or each.text.partition(" : ")[2])
        }
        return any(
            mock.name in subjects and self._is_the_products(mock)
            for mock in mocks_in(after) - mocks_in(before)
        )

    def _is_the_products(self, mock: Mocked) -> bool:
        """Tell the function that the test calls from a library's, or a collaborator's, of the same name."""
        code, base = self._support[0], self.snapshot.base
        named, owners = names_in(code), set[str]()
        for path in base.entries:
            modules = names_in(path.rpartition(".")[0])
            is_in_reach = modules & named or self.snapshot.change_at(path)
            if grammar_of(path) and is_product(path) and is_in_reach and mock.name in (base.text(path) or ""):
                for symbol in outline_in(base, path).symbols:
                    if symbol.name == mock.name:
                        owners |= {"", *(named & {*modules, *symbol.qualified.split(".")})}
        receivers = re.findall(rf"(\w+)\.{mock.name}\(", source_of(base, self.old))
        return bool(owners) and mock.owner in {*owners, *receivers, *names_in(self.old.file), "__name__"}

    def loops(self) -> bool:
        return any(_LOOP.search(old.file.code(old.lines)) for old, _ in self._pairs)

    def lost_rows(self) -> bool:
        """Tell whether a table in the code lost rows, and the test is otherwise as it was."""
        before, after = (Counter(_rows(outline(self.old.file, code))) for code in self._support)
        old, new = (source_of(self.snapshot.base, self.old), source_of(self.snapshot.head, self.new))
        is_only_shorter = old == new or only_loses_words(old, new)
        gone, added = before - after, after - before
        used = names_in(old)
        tables = (_tables_named(code, used, self.old.file) for code in self._support)
        return bool(gone) and not added and is_only_shorter and (old != new or only_loses_words(*tables))


def only_loses_words(before: str, after: str) -> bool:
    """Tell whether `after` is `before` with something taken out and nothing put in."""
    old, new = (re.findall(r"-?\w+", text) for text in (before, after))
    remaining = iter(old)
    return len(new) < len(old) and all(word in remaining for word in new)


def differs_only_in_form(failure: RecordedTest) -> bool:
    """Tell whether a test failed over wording, order or a float's last digits."""
    if (compared := failure.compared) and compared.difference == "text":
        sides = (compared.left, compared.right)
        left, right = (re.sub(r"\\[nrt]|\W", "", side).lower() for side in sides)
        return left == right or all(map(_SEVERAL_WORDS.search, sides))
    if compared and compared.difference != "value":
        return True
    numbers = {float(number) for number in _FLOAT.findall(failure.message)}
    return any(math.isclose(one, other, rel_tol=_LAST_DIGITS) for one, other in combinations(numbers, 2))


def _rows(file: Outline) -> Iterator[str]:
    """Yield the elements of the file's collection literals, without those that are tables themselves."""
    for node in walk(file.root) if file.root else ():
        if node.type in _TABLES:
            rows = (row for row in node.named_children if "comment" not in row.type)
            yield from (squash(text_of(row)) for row in rows if "\n" not in text_of(row))


def _tables_named(code: str, names: set[str], path: str) -> str:
    root = outline(path, code).root
    statements = map(text_of, root.named_children if root else ())
    return "\n".join(text for text in statements if names & names_in(text.partition("=")[0]) and "=" in text)

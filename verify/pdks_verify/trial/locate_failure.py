"""Find a failing test's source, and the edit that is likely behind its failure."""

import glob
import keyword
import re
from dataclasses import replace
from fnmatch import fnmatchcase

from pdks_core.digest import digest
from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_core.text import squash
from pdks_verify.cases import Place
from pdks_verify.execution.executor import Executor, Suite
from pdks_verify.file_kinds import is_product
from pdks_verify.runners.report import RecordedTest, Trace
from pdks_verify.syntax.outline import Outline, Symbol, names_in, outline_in
from pdks_verify.trial.places import place_at
from pdks_verify.trial.related_edits import ChangedHunk, edits_in_reach, product_edits, runs_accused

_KEYWORDS = frozenset(keyword.kwlist)
_PLACEHOLDER = re.compile(r"%[sdifjop#$]|[$#]\{[^}]*\}|\$[\w.]+")


def find_test(file: Outline, test: RecordedTest) -> Symbol | None:
    """Return a test's definition, by its name or else by a title that is filled in for each row."""
    functions = [symbol for symbol in file.symbols if symbol.is_function]
    named = [it for it in functions if it.name == test.name]
    named = named or [it for it in functions if test.name and _fills_in(test.name, it.name)]
    return max(
        named,
        key=lambda it: (sum(part in test.id for part in it.qualified.split(".")), len(it.name)),
        default=None,
    )


def _fills_in(title: str, template: str) -> bool:
    parts = _PLACEHOLDER.split(template)
    return len(parts) > 1 and fnmatchcase(title, "*".join(map(glob.escape, parts)))


def source_of(tree: Tree, test: RecordedTest) -> str:
    file = outline_in(tree, test.file)
    symbol = find_test(file, test)
    return file.source(symbol.lines) + "\n" if symbol else ""


def line_of(tree: Tree, test: RecordedTest) -> int:
    symbol = find_test(outline_in(tree, test.file), test)
    failing = [line for path, line in test.frames if path == test.file]
    return failing[0] if failing else symbol.lines.start if symbol else 1


def product_names(snapshot: Snapshot) -> set[str]:
    """Name the functions and classes of the product's changed files."""
    files = [outline_in(snapshot.head, change.path) for change in snapshot.changes if is_product(change.path)]
    return {each.name for file in files for each in file.symbols if each.lines.start not in file.test_lines}


async def edits_run_by(executor: Executor, suite: Suite, tree: Tree, test: RecordedTest) -> list[ChangedHunk]:
    """Return the edits that the test runs, the likeliest cause first, or none if that cannot be told."""
    edits = [edit for edit in product_edits(executor.snapshot) if edit.hunk and edit.change.new_path]
    own = [edit for edit in edits if edit.change.path.endswith(suite.runner.suffixes)]
    if len(edits) == 1:
        return own
    if not suite.runner.traces:
        return _edits_named_by(executor.snapshot, own, tree, test)
    trace = (await executor.test(suite, tree, only=(test,), traced=test.file or "-")).trace or Trace()
    scores = {edit: _closeness(executor.snapshot, edit, test, trace) for edit in edits}
    seen = sorted(filter(scores.__getitem__, edits), key=scores.__getitem__, reverse=True)
    if trace.watched is None:
        return seen
    named = _edits_named_by(executor.snapshot, own, tree, test)
    # Code that such a trace could not watch counts as run, so the test's own words settle a tie.
    seen.sort(key=lambda edit: (scores[edit], edit in named), reverse=True)
    return seen + [
        edit for edit in named if edit not in seen and not _is_ruled_out(executor.snapshot, edit, trace)
    ]


def _is_ruled_out(snapshot: Snapshot, edit: ChangedHunk, trace: Trace) -> bool:
    file = outline_in(snapshot.head, edit.change.path)
    symbol = file.symbol_at(edit.hunk.new_start if edit.hunk else 0)
    return not runs_accused(file, symbol.qualified if symbol else "", trace)


def _edits_named_by(
    snapshot: Snapshot, edits: list[ChangedHunk], tree: Tree, test: RecordedTest
) -> list[ChangedHunk]:
    """Return the edits on the failure's stack, then those in code that the test names."""
    symbol = find_test(outline_in(tree, test.file), test)
    place = replace(place_at(snapshot, test.file, 1), symbol=symbol.qualified if symbol else "")
    in_reach = edits_in_reach(snapshot, place, None) if symbol else []
    on_stack, named = [], []
    for edit in edits:
        path, hunk = edit.change.path, edit.hunk
        assert hunk is not None
        if any(where == path and line in hunk.new_lines for where, line in test.frames):
            on_stack.append(edit)
        elif edit in in_reach and (
            outline_in(snapshot.head, path).code(hunk.new_lines).strip()
            or outline_in(snapshot.base, snapshot.base_path(path)).code(hunk.old_lines).strip()
        ):
            named.append(edit)
    called = names_in(source_of(tree, test))

    def is_called(edit: ChangedHunk) -> bool:
        around = outline_in(snapshot.head, edit.change.path).symbol_at(
            edit.hunk.new_start if edit.hunk else 0
        )
        return around is not None and around.is_function and around.name in called

    # A test that names a class reaches all its methods.
    return on_stack + sorted(named, key=is_called, reverse=True)


def place_of(
    snapshot: Snapshot,
    identity: object,
    tests: list[RecordedTest],
    edits: list[ChangedHunk],
    otherwise: Place,
) -> Place:
    """Return the place of a finding about failing tests.

    Its id follows the tests. A dismissal lasts until other tests fail, or the suspected code changes.
    """
    hunks = [(edit.change.path, edit.hunk) for edit in edits or product_edits(snapshot) if edit.hunk]
    code = [(path, squash("".join(hunk.removed)), squash("".join(hunk.added))) for path, hunk in hunks]
    around = [place_at(snapshot, path, hunk.new_start) for path, hunk in hunks[: 10 if edits else 0]]
    code_hash = digest([test.id for test in tests], code, [place.code_hash for place in around])
    if edits and (hunk := edits[0].hunk):
        file = outline_in(snapshot.head, edits[0].change.path)
        line = next((n for n in hunk.new_lines if file.code(range(n, n + 1)).strip()), hunk.new_start)
        otherwise = place_at(snapshot, file.path, line)
    return replace(otherwise, anchor=digest(identity), code_hash=code_hash)


def _closeness(snapshot: Snapshot, edit: ChangedHunk, test: RecordedTest, trace: Trace) -> int:
    """Score an edit from 0, if the test never meets it, to 4, if it is on the failure's stack."""
    path, hunk = edit.change.path, edit.hunk
    assert hunk is not None
    file = outline_in(snapshot.head, path)
    ran = trace.lines.get(path, frozenset())
    symbol = file.symbol_at(hunk.new_start if hunk.added else max(hunk.new_start - 1, 1))
    if any(where == path and line in hunk.new_lines for where, line in test.frames):
        return 4
    if symbol and symbol.is_function:
        if hunk.added and not file.code(hunk.new_lines).strip():
            return 0
        if ran.isdisjoint(symbol.lines):
            return 0
        return 2 if ran.isdisjoint(hunk.new_lines) and hunk.added else 3
    if file.grammar is None:
        return int(path in trace.data_read)
    used = names_in(" ".join([test.message, *(file.source(range(line, line + 1)) for line in ran)]))
    return int(not used.isdisjoint(names_in(" ".join([*hunk.removed, *hunk.added])) - _KEYWORDS))

"""Probe: new tests that assert nothing, and a fix whose tests pass without it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pdks_core.digest import digest
from pdks_core.git.objects import Tree
from pdks_core.languages import grammar_of
from pdks_core.snapshot import Snapshot
from pdks_core.text import counted, one_line, some_of, squash
from pdks_verify.acceptance_trailers import without_trailers
from pdks_verify.cases import Case, Trial, TrialOutcome
from pdks_verify.claims import Claim
from pdks_verify.context import RunContext
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.execution.budget import Deadline
from pdks_verify.execution.budget_reasons import NO_SANDBOX, OUT_OF_TIME
from pdks_verify.execution.checks import project_checks
from pdks_verify.execution.executor import Suite
from pdks_verify.file_kinds import is_test
from pdks_verify.probe_result import ProbeResult
from pdks_verify.probes.blame import can_narrow
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.sandbox.job import Ending
from pdks_verify.syntax.checking import checks_something
from pdks_verify.syntax.outline import Outline, Symbol, names_in, outline_in
from pdks_verify.trial.failures import is_absent_api
from pdks_verify.trial.locate_failure import find_test
from pdks_verify.trial.places import place_at
from pdks_verify.trial.related_edits import product_edits
from pdks_verify.verdict import ProbeCoverage

NAME = "hollow-tests"
_RANK = 60
_SHARE = 0.3
_MOST_SUPPORT_FILES = 60
_FIX = re.compile(
    r"\A(\S+: +|\[.*?\] *)?((bug|hot) ?)?fix(e[sd])?\b|^fixe[sd]:? \S*(#\d|/issues/)", re.I | re.M
)
_NO_BEHAVIOUR = re.compile(
    r"\b(typos?|spelling|lint\w*|format(ting)?$|style|docs?|docstrings?|documentation|comments?$|tests?|flaky|ci"
    r"|mypy|typing|type hints?|annotations?|perf|performance|slow\w*|speed\w*|refactor\w*|changelog|merge)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class NewTest:
    """A test that the change added, with its runs on head."""

    file: Outline
    symbol: Symbol
    runs: tuple[RecordedTest, ...]
    """One for each set of parameters."""


async def probe(search: SearchContext) -> ProbeResult:
    context = search.context
    snapshot, is_a_fix = context.snapshot, _is_a_fix(context)
    silent: list[NewTest] = []
    unmoved: list[NewTest] = []
    count, is_fix_tested, not_reached = 0, False, []
    for suite in (check.suite for check in project_checks(context.executor)):
        head = await context.executor.test_head(suite)
        deadline = search.budget.deadline(_SHARE)
        new = list(_new_tests(snapshot, head, deadline))
        count += len(new)
        passing = (test for test in deadline.until(new) if _all_passed(test.runs, head))
        suspects = [test for test in passing if not _checks(snapshot, test)]
        if deadline.was_missed:
            not_reached.append(f"the rest of the changed tests ({OUT_OF_TIME})")
            is_fix_tested = True
        if not (suspects or (is_a_fix and new)):
            continue
        wanted = _touched(snapshot, head) if is_a_fix else [run for test in suspects for run in test.runs]
        base = await _without_the_change(search, suite, head, wanted)
        if base is None or base.ending is not Ending.EXITED:
            why = OUT_OF_TIME if context.executor.may_run_proofs else NO_SANDBOX
            not_reached.append(f"the new tests on base's code ({why})")
            is_fix_tested = True
            continue
        silent += [test for test in suspects if not _catches_a_crash(test, base, is_a_fix=is_a_fix)]
        unmoved += new
        is_fix_tested |= not _all_passed([*wanted, *(run for test in new for run in test.runs)], base)
    cases = [_asserts_nothing(snapshot, silent)] if silent else []
    if is_a_fix and unmoved and not is_fix_tested:
        cases.append(_passes_on_base(snapshot, unmoved))
    covered = ProbeCoverage(
        name=NAME, did=f"read {counted(count, 'new test')}", not_reached=tuple(not_reached)
    )
    return ProbeResult(cases=cases, coverage=[covered] if count or not_reached else [])


def calls_itself_a_fix(messages: Sequence[str]) -> bool:
    """Return whether every message about code says that it is a fix.

    Beside other work, a fix may repair what the same branch broke, and base never had the fault.
    """
    about_code = [each for each in messages if not _NO_BEHAVIOUR.search(each.partition("\n")[0])]
    return bool(about_code) and all(map(_FIX.search, about_code))


def _is_a_fix(context: RunContext) -> bool:
    snapshot, text = context.snapshot, context.intent.text
    messages = without_trailers(snapshot.messages)
    is_from_commits = messages and text.startswith(messages[0][:100])
    added = [line for edit in product_edits(snapshot) if edit.hunk for line in edit.hunk.added]
    has_doctest = any(line.lstrip().startswith(">>>") for line in added)
    is_fix = calls_itself_a_fix(messages if is_from_commits else [text])
    return (
        is_fix and not has_doctest and any(grammar_of(edit.change.path) for edit in product_edits(snapshot))
    )


def _new_tests(snapshot: Snapshot, head: Report, deadline: Deadline) -> Iterator[NewTest]:
    """Yield the tests that the change added.

    The runner says what is a test. One that was only moved or renamed is not new.
    """
    paths = [
        change.path for change in snapshot.changes if grammar_of(change.path) and _holds_tests(change.path)
    ]
    old_files = [outline_in(snapshot.base, snapshot.base_path(path)) for path in paths]
    old_bodies = {_body(file, symbol) for file in deadline.until(old_files) for symbol in file.symbols}
    by_file: dict[str, list[RecordedTest]] = {}
    for test in head.tests:
        by_file.setdefault(test.file, []).append(test)
    for path, old_file in deadline.until(zip(paths, old_files, strict=True)):
        file, runs = outline_in(snapshot.head, path), dict[Symbol, list[RecordedTest]]()
        for test in deadline.until(by_file.get(path, ())):
            if symbol := find_test(file, test):
                runs.setdefault(symbol, []).append(test)
        for symbol in sorted(runs, key=lambda symbol: symbol.lines.start):
            if not old_file.find(symbol.qualified) and _body(file, symbol) not in old_bodies:
                yield NewTest(file, symbol, tuple(runs[symbol]))


def _holds_tests(path: str) -> bool:
    return is_test(path) or path.endswith(".rs")


def _body(file: Outline, symbol: Symbol) -> str:
    return squash(file.code(symbol.lines).replace(symbol.name, "", 1))


def _checks(snapshot: Snapshot, test: NewTest) -> bool:
    if checks_something(test.file, test.symbol):
        return True
    words, head = names_in(test.file.text), snapshot.head
    paths = [path for path in head.entries if is_test(path) and grammar_of(path) is test.file.grammar]
    paths.sort(
        key=lambda path: not ({"conftest", *words} & names_in(path.rpartition("/")[2].partition(".")[0]))
    )
    support = [outline_in(head, path) for path in paths[:_MOST_SUPPORT_FILES] if path != test.file.path]
    return checks_something(test.file, test.symbol, support)


def _touched(snapshot: Snapshot, head: Report) -> list[RecordedTest]:
    """Return the passing tests that the change could have altered.

    A fix may also be tested by an edit to an old test, or to the data or helper of any.
    """
    changed, files = {change.path for change in snapshot.changes}, {test.file for test in head.tests}
    has_support = any(is_test(path) and path not in files for path in changed)
    return [test for test in head.passes.values() if has_support or test.file in changed]


async def _without_the_change(
    search: SearchContext, suite: Suite, head: Report, tests: list[RecordedTest]
) -> Report | None:
    context = search.context
    tree = _base_with_new_tests(context.snapshot, suite)
    if tree.id == context.snapshot.head.id or not product_edits(context.snapshot):
        return head
    if not context.executor.may_run_proofs:
        return None
    only = tuple(tests) if can_narrow(suite, head) else ()
    seconds = _SHARE * context.settings.budget
    return await search.in_time(context.executor.test(suite, tree, only=only, seconds=seconds))


def _base_with_new_tests(snapshot: Snapshot, suite: Suite) -> Tree:
    base, head, entries = snapshot.base, snapshot.head, {}
    for path in (path for change in snapshot.changes for path in change.paths):
        if is_test(path):
            entries[path] = head.entries.get(path)
        elif path.endswith(suite.runner.suffixes) and path in base and path in head:
            # With the sides swapped, this gives base's code with head's tests.
            merged = suite.runner.with_base_tests(path, head.text(path) or "", base.text(path) or "")
            entries[path] = base.entries[path] if merged is None else base.entry_with_text(path, merged)
    return base.with_entries(entries)


def _all_passed(runs: Sequence[RecordedTest], report: Report) -> bool:
    return all(run.id in report.passes for run in runs)


def _catches_a_crash(test: NewTest, base: Report, *, is_a_fix: bool) -> bool:
    """Return whether the test fails on base, so that "it does not raise" is what it asserts.

    Outside a fix, failing for lack of a new name does not count.
    """
    if is_a_fix:
        return not _all_passed(test.runs, base)
    return any(
        run.id in base.failures and not is_absent_api(base.failures[run.id].message) for run in test.runs
    )


def _asserts_nothing(snapshot: Snapshot, tests: list[NewTest]) -> Case:
    subject = f"{counted(len(tests), 'new test')} assert" if len(tests) > 1 else "A new test asserts"
    advice = "Such a test passes whatever the code returns. If not raising is the point, say so in its name."
    return _case(snapshot, tests, "silent", f"{subject} nothing", advice)


def _passes_on_base(snapshot: Snapshot, tests: list[NewTest]) -> Case:
    subject = "tests pass" if len(tests) > 1 else "test passes"
    advice = (
        "No test in the files that it touched fails on base's code, so none would notice the fault return."
    )
    return _case(snapshot, tests, "unmoved", f"This fix's new {subject} without the fix", advice)


def _case(snapshot: Snapshot, tests: list[NewTest], kind: str, title: str, explanation: str) -> Case:
    file, symbol = tests[0].file, tests[0].symbol
    line = next((n for n in symbol.lines if symbol.name in file.lines[n - 1]), symbol.lines.start)
    place = place_at(snapshot, file.path, line)
    title = one_line(f"{title}: {some_of([test.symbol.name for test in tests])}", 300)
    claim = Claim(title=title, path=file.path, line=line, severity="low", explanation=explanation)
    trial = Trial(TrialOutcome.UNTRIED, "it shows a gap in the tests, not a fault")
    place = replace(place, anchor=digest(place.anchor, kind))
    return Case(claim, NAME, place, trial, yields_to="nothing", rank=_RANK)

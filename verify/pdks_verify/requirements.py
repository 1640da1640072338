"""Work out what a change requires, and gather the evidence that a run found for it."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from pdks_core.globs import path_matcher
from pdks_core.languages import grammar_of
from pdks_verify.changed_lines import ON_LOAD
from pdks_verify.context import RunContext
from pdks_verify.environment.programs import program_words
from pdks_verify.execution.checks import Check, project_checks
from pdks_verify.execution.executor import Executor
from pdks_verify.file_kinds import is_code, language_of
from pdks_verify.reconcile.evidence import ChangedSource, CheckEvidence, Lines, Required, RunEvidence
from pdks_verify.runners.report import FileLines, Report
from pdks_verify.suites import Suites

_LINTER = re.compile(
    r"cd|ruff|mypy|pyright|flake8|pylint|black|isort|eslint|oxlint|biome|prettier|tsc|gofmt|golangci-lint"
    r"|shellcheck|actionlint|pre-commit"
)


def required_for(context: RunContext) -> Required:
    executor, snapshot = context.executor, context.snapshot
    code = _code_to_test(executor)
    sources = (
        ChangedSource(
            path,
            language_of(path) or "",
            tuple(executor.changed_lines[path]),
            tuple(check.id for check in project_checks(executor) if _might_run(executor, check, path)),
            snapshot.head.entries[path].id,
        )
        for path in code
        if path in executor.changed_lines
    )
    texts = (change.new_path for change in snapshot.changes if change.content == "text")
    return Required(
        checks=tuple(check.id for check in project_checks(executor) if not check.is_optional),
        suites=_suites_of(executor, code),
        static_checks=tuple(path for path in texts if path and grammar_of(path)),
        sources=tuple(sources),
        other_code=tuple(path for path in code if path not in executor.changed_lines),
        min_coverage=context.settings.min_coverage,
        same_behaviour=context.intent.is_by_flag,
    )


def evidence_of(context: RunContext) -> RunEvidence:
    return RunEvidence(
        checks=tuple(context.check_evidence),
        static_checks=tuple(sorted(context.statically_checked)),
        probed=tuple(_lines_at(context.executor, path, ran) for path, ran in context.probed_lines.items()),
        compared=tuple(sorted(context.compared_files)),
    )


def evidence_of_check(executor: Executor, check: Check, report: Report, *, has_judged: bool) -> CheckEvidence:
    seen = report.lines or {}
    measured = {path: lines for path, lines in seen.items() if lines.is_measured}
    # A command that passed no test and failed may have run nothing at all.
    has_run = report.exit_code == 0 or bool(report.passes) or has_judged
    hidden = [
        path for path in _code_to_test(executor) if has_run and _is_hidden(executor, check, report, path)
    ]
    return CheckEvidence(
        check.id,
        has_judged,
        suites=_suites_run(executor, check, report),
        ran=tuple(_lines_at(executor, path, _ran(lines)) for path, lines in seen.items()),
        not_executable=tuple(_not_executable(executor, path, lines) for path, lines in measured.items()),
        unmeasurable=tuple(hidden),
    )


@lru_cache(maxsize=4)
def _code_to_test(executor: Executor) -> tuple[str, ...]:
    is_exempt = path_matcher(executor.settings.untested)
    edited = (change.path for change in executor.snapshot.changes if change.new_path and change.hunks)
    return tuple(path for path in edited if is_code(path) and not is_exempt(path))


@lru_cache(maxsize=4)
def _suites(executor: Executor) -> Suites:
    return Suites(executor.snapshot.head)


def _might_run(executor: Executor, check: Check, path: str) -> bool:
    """Say whether the check's command, by its words, could run this file. One that we do not know could."""
    command, runner = check.suite.command, executor.environment.runner_for_file(path)
    if _only_lints(command):
        return False
    return bool(runner and runner.recognises(command)) or not check.suite.runner.recognises(command)


@lru_cache(maxsize=64)
def _only_lints(command: str) -> bool:
    return all(_LINTER.fullmatch(word.rpartition("/")[2]) for word in program_words(command))


def _is_hidden(executor: Executor, check: Check, report: Report, path: str) -> bool:
    """Say whether the check might have run the file where no measurement could see it."""
    if report.lines is not None and path.endswith(check.suite.runner.suffixes):
        return path in report.lines and not report.lines[path].is_measured
    return _might_run(executor, check, path)


def _suites_of(executor: Executor, paths: Iterable[str]) -> tuple[str, ...]:
    suites = _suites(executor)
    return tuple(sorted({name for path in paths for name in (suites.of(path), suites.beside(path)) if name}))


def _suites_run(executor: Executor, check: Check, report: Report) -> tuple[str, ...]:
    """Return the suites whose tests the check reported, and those that it might have run with no report."""
    own = check.suite.runner.suffixes if any(report.by_file) else ()
    unreported = (
        path
        for path in _code_to_test(executor)
        if not path.endswith(own) and _might_run(executor, check, path)
    )
    ran = {test.file for test in report.tests if test.outcome != "skipped"}
    # Where other tests reach a file, leaving out those of its own folder is the project's choice.
    reached = filter(None, map(_suites(executor).beside, report.lines or ()))
    return tuple(sorted({*_suites_of(executor, (*ran, *unreported)), *reached}))


def _ran(lines: FileLines) -> frozenset[int]:
    return lines.ran | {ON_LOAD} if lines.is_measured else lines.ran


def _lines_at(executor: Executor, path: str, starts: Collection[int]) -> Lines:
    changed = executor.changed_lines.get(path, {})
    return Lines(path, tuple(line for line, start in changed.items() if start in starts))


def _not_executable(executor: Executor, path: str, lines: FileLines) -> Lines:
    starts = set(executor.changed_lines.get(path, {}).values())
    return _lines_at(executor, path, starts - _ran(lines) - lines.missed)

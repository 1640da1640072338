"""Work out what a change requires, and gather the evidence that a run found for it."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from pdks_core.globs import path_matcher
from pdks_core.languages import grammar_of
from pdks_verify.changed_lines import ON_LOAD
from pdks_verify.environment.programs import program_words
from pdks_verify.file_kinds import is_code, language_of
from pdks_verify.inquiry import Inquiry
from pdks_verify.lab import Lab
from pdks_verify.probes.selection import Check, project_checks
from pdks_verify.reconcile.evidence import ChangedSource, CheckEvidence, Lines, Required, RunEvidence
from pdks_verify.runners.report import FileLines, Report
from pdks_verify.suites import Suites

_LINTER = re.compile(
    r"cd|ruff|mypy|pyright|flake8|pylint|black|isort|eslint|oxlint|biome|prettier|tsc|gofmt|golangci-lint"
    r"|shellcheck|actionlint|pre-commit"
)


def required_for(inquiry: Inquiry) -> Required:
    lab, snapshot = inquiry.lab, inquiry.snapshot
    code = _code_to_test(lab)
    sources = (
        ChangedSource(
            path,
            language_of(path) or "",
            tuple(lab.changed_lines[path]),
            tuple(check.id for check in project_checks(lab) if _might_run(lab, check, path)),
            snapshot.head.entries[path].id,
        )
        for path in code
        if path in lab.changed_lines
    )
    texts = (change.new_path for change in snapshot.changes if change.content == "text")
    return Required(
        checks=tuple(check.id for check in project_checks(lab) if not check.is_optional),
        suites=_suites_of(lab, code),
        static_checks=tuple(path for path in texts if path and grammar_of(path)),
        sources=tuple(sources),
        other_code=tuple(path for path in code if path not in lab.changed_lines),
        min_coverage=inquiry.settings.min_coverage,
        same_behaviour=inquiry.intent.is_by_flag,
    )


def evidence_of(inquiry: Inquiry) -> RunEvidence:
    return RunEvidence(
        checks=tuple(inquiry.check_evidence),
        static_checks=tuple(sorted(inquiry.statically_checked)),
        probed=tuple(_lines_at(inquiry.lab, path, ran) for path, ran in inquiry.probed_lines.items()),
        compared=tuple(sorted(inquiry.compared_files)),
    )


def evidence_of_check(lab: Lab, check: Check, report: Report, *, has_judged: bool) -> CheckEvidence:
    seen = report.lines or {}
    measured = {path: lines for path, lines in seen.items() if lines.is_measured}
    # A command that passed no test and failed may have run nothing at all.
    has_run = report.exit_code == 0 or bool(report.passes) or has_judged
    hidden = [path for path in _code_to_test(lab) if has_run and _is_hidden(lab, check, report, path)]
    return CheckEvidence(
        check.id,
        has_judged,
        suites=_suites_run(lab, check, report),
        ran=tuple(_lines_at(lab, path, _ran(lines)) for path, lines in seen.items()),
        not_executable=tuple(_not_executable(lab, path, lines) for path, lines in measured.items()),
        unmeasurable=tuple(hidden),
    )


@lru_cache(maxsize=4)
def _code_to_test(lab: Lab) -> tuple[str, ...]:
    is_exempt = path_matcher(lab.settings.untested)
    edited = (change.path for change in lab.snapshot.changes if change.new_path and change.hunks)
    return tuple(path for path in edited if is_code(path) and not is_exempt(path))


@lru_cache(maxsize=4)
def _suites(lab: Lab) -> Suites:
    return Suites(lab.snapshot.head)


def _might_run(lab: Lab, check: Check, path: str) -> bool:
    """Say whether the check's command, by its words, could run this file. One that we do not know could."""
    command, runner = check.suite.command, lab.environment.runner_for_file(path)
    if _only_lints(command):
        return False
    return bool(runner and runner.recognises(command)) or not check.suite.runner.recognises(command)


@lru_cache(maxsize=64)
def _only_lints(command: str) -> bool:
    return all(_LINTER.fullmatch(word.rpartition("/")[2]) for word in program_words(command))


def _is_hidden(lab: Lab, check: Check, report: Report, path: str) -> bool:
    """Say whether the check might have run the file where no measurement could see it."""
    if report.lines is not None and path.endswith(check.suite.runner.suffixes):
        return path in report.lines and not report.lines[path].is_measured
    return _might_run(lab, check, path)


def _suites_of(lab: Lab, paths: Iterable[str]) -> tuple[str, ...]:
    suites = _suites(lab)
    return tuple(sorted({name for path in paths for name in (suites.of(path), suites.beside(path)) if name}))


def _suites_run(lab: Lab, check: Check, report: Report) -> tuple[str, ...]:
    """Return the suites whose tests the check reported, and those that it might have run with no report."""
    own = check.suite.runner.suffixes if any(report.by_file) else ()
    unreported = (
        path for path in _code_to_test(lab) if not path.endswith(own) and _might_run(lab, check, path)
    )
    ran = {test.file for test in report.tests if test.outcome != "skipped"}
    # Where other tests reach a file, leaving out those of its own folder is the project's choice.
    reached = filter(None, map(_suites(lab).beside, report.lines or ()))
    return tuple(sorted({*_suites_of(lab, (*ran, *unreported)), *reached}))


def _ran(lines: FileLines) -> frozenset[int]:
    return lines.ran | {ON_LOAD} if lines.is_measured else lines.ran


def _lines_at(lab: Lab, path: str, starts: Collection[int]) -> Lines:
    changed = lab.changed_lines.get(path, {})
    return Lines(path, tuple(line for line, start in changed.items() if start in starts))


def _not_executable(lab: Lab, path: str, lines: FileLines) -> Lines:
    starts = set(lab.changed_lines.get(path, {}).values())
    return _lines_at(lab, path, starts - _ran(lines) - lines.missed)

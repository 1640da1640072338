"""Analyse a shell line. This writes nothing, never raises, and runs only `git config`, for an alias."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.disk import Disk, NoDisk
from pdks_covenant.shell.interpreter import ShellInterpreter
from pdks_covenant.shell.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from pdks_covenant.shell.findings import Analysis


def analyse(line: str, cwd: str, variables: Mapping[str, str], failing: Collection[str] = ()) -> Analysis:
    """Return the commands that the line runs and the files that it writes.

    `cwd` is absolute. A variable that is neither in `variables` nor set in the line is unknown. The commands
    that are written as one of `failing` are taken to fail.
    """
    return _interpret(line, State(cwd, {**variables, "PWD": cwd}), Disk, failing)


def commands_of(line: str) -> Analysis:
    """Return only the line's commands, without looking at the disk."""
    analysis = _interpret(line, State(None, {}), NoDisk)
    analysis.unknown.clear()
    return analysis


def _interpret(line: str, state: State, disk: type[Disk], failing: Collection[str] = ()) -> Analysis:
    budget = limits.AnalysisBudget()
    shell = ShellInterpreter(disk(budget), budget)
    shell.failing = failing
    analysis = shell.recorder.analysis
    try:
        if len(line) > limits.LINE_LENGTH:
            raise limits.ExhaustedError
        shell.run_line(line, state)
    except Exception:  # A guard must answer, even where the fault is its own.
        analysis.unread.append(line)
    analysis.unknown += [span for span in analysis.unread if span not in analysis.unknown]
    return analysis

"""Sort the journals into each project's history. Figures are never pooled."""

import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.sections import nearest
from pdks_core.text import counted
from pdks_covenant.habits import thresholds
from pdks_covenant.habits.command_kinds import CommandKinds, occurs_in, slug
from pdks_covenant.habits.runs import HistoryRun, runs_of
from pdks_covenant.habits.settings import HabitSettings
from polydeukes.config.discovery import project_root
from polydeukes.config.loading import load_project
from polydeukes.habits.journals import Journal, find_journals, session_entries
from polydeukes.hosts.journal_reading import Reading
from polydeukes.project.places import Project


@dataclass
class ProjectHistory:
    """The runs of one project."""

    project: str
    vocabulary: CommandKinds
    runs: list[HistoryRun] = field(default_factory=list)
    """Those that hold a subject, oldest first."""
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


class Library:
    """All journals that were found, by project."""

    def __init__(self, root: Path, folders: Sequence[Path]) -> None:
        self.root, self.here = root, _project_of(str(root))
        journals, self._left_out = find_journals(root, folders)
        self._was_pointed = bool(folders)
        self._sessions: dict[str, dict[str, list[Journal]]] = {}
        project_of, homes = cache(self._home_of), dict[str, str]()
        # A subagent may work in another folder. It belongs where its session began.
        for journal in sorted(journals, key=lambda it: "subagents" in it.path.parts[-3:]):
            home = homes.setdefault(journal.header.session, project_of(journal.header.cwd))
            self._sessions.setdefault(home, {}).setdefault(journal.header.session, []).append(journal)

    @property
    def projects(self) -> list[str]:
        return sorted(self._sessions)

    def chosen(self, name: str | None) -> str:
        """Return this project, unless another is named, or the journals that were named hold only another."""
        if name is None:
            is_elsewhere = self._was_pointed and self.here not in self._sessions and len(self._sessions) == 1
            return self.projects[0] if is_elsewhere else self.here
        path = _project_of(os.path.abspath(name)) if os.path.isdir(name) else name
        fits = [it for it in self.projects if it == path] or [
            it for it in self.projects if Path(it).name == name
        ]
        if len(fits) != 1:
            fix = (
                nearest(name, fits or self.projects, "projects")
                if self.projects
                else "There are no journals."
            )
            raise PdksError(f"{counted(len(fits), 'project')} in the journals go by {name!r}.", fix)
        return fits[0]

    def settings(self, project: str) -> HabitSettings:
        """Return the project's habit settings, or the current project's if it has no local checkout."""
        if project != self.here and os.path.isdir(project):
            with suppress(PdksError):
                return _settings_in(Path(project))
            return HabitSettings()
        return _settings_in(self.root)

    def runs(self, project: str, reading: Reading, latest: int = 0) -> Iterator[HistoryRun]:
        for session, journals in list(self._sessions.get(project, {}).items())[-latest:]:
            yield from runs_of(session, session_entries(journals, reading), reading.vocabulary)

    def has_run(self, project: str, pattern: str) -> bool:
        """Return whether some command of the project's journals fits the pattern."""
        runs = self.runs(project, Reading(self.settings(project).vocabulary()))
        return any(occurs_in(pattern, call.line) for run in runs for call in run.calls)

    def history(self, project: str, *also: str) -> ProjectHistory:
        """Read a project's runs. `also` names steps to keep beside the consequential ones."""
        reading = Reading(self.settings(project).vocabulary(*also))
        found, starts = ProjectHistory(project, reading.vocabulary), list[float]()
        slugs, sessions = set(map(slug, reading.vocabulary.subjects)), set()
        for run in self.runs(project, reading):
            sessions.add(run.session)
            found.counts.update(calls=len(run.calls), runs=not run.is_short)
            starts += [] if run.is_short else [run.calls[0].at]
            if found.counts["verifications"] < thresholds.FEWEST_VERIFICATIONS:
                found.counts["verifications"] += len(list(run.verifications()))
            found.runs += [run] if run.keep_if_it_holds(slugs) else []
        found.counts["sessions"] = len(sessions)
        _number(found.runs, starts)
        found.notes += self._notes(reading)
        return found

    def _home_of(self, cwd: str) -> str:
        """Return the project of a session's folder.

        A folder that is gone is not taken for part of whatever repository lies above it, but for ours.
        """
        home = _project_of(cwd) if os.path.isabs(cwd) and "\0" not in cwd else cwd
        return home if home == self.here or os.path.isdir(cwd) else cwd

    def _notes(self, reading: Reading) -> Iterator[str]:
        if reading.skipped_lines:
            yield f"Skipped {counted(reading.skipped_lines, 'line')} that did not parse, such as a torn one."
        if reading.too_old:
            yield f"Skipped {counted(reading.too_old, 'journal')} of a Codex that is too old to record items."
        yield from self._left_out


def _settings_in(root: Path) -> HabitSettings:
    config = load_project(root)
    return config.habits if config else HabitSettings()


def _project_of(folder: str) -> str:
    """Return the project that a folder belongs to. A linked worktree counts as its main one."""
    root = project_root(os.path.realpath(folder))
    project = Project(root)
    if project.git_dir == project.common_dir or os.path.basename(project.common_dir) != ".git":
        return root
    return os.path.normpath(
        os.path.join(os.path.dirname(project.common_dir), os.path.relpath(root, project.top))
    )


def _number(runs: list[HistoryRun], starts: list[float]) -> None:
    starts.sort()
    runs.sort(key=lambda run: run.calls[0].at)
    last = -1
    for run in runs:
        run.index = -1 if run.is_short else max(last + 1, bisect_left(starts, run.calls[0].at))
        last = max(last, run.index)

"""Judge every call by every covenant. Nothing short-circuits."""

from __future__ import annotations

import os

from pdks_covenant import rulings as words
from pdks_covenant.calls import SESSION, FileEdit
from pdks_covenant.protection import Protection, mentions
from pdks_covenant.rules.applying import rule_on
from pdks_covenant.rules.sources import CallSources, RunSources
from pdks_covenant.rulings import ADVISED, BLOCKED, PASSED, SKIPPED, WITNESSED, Judgment, Ruling, Violation
from pdks_covenant.witness import WitnessOverride

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.calls import JudgedCall, JudgeRequest
    from pdks_covenant.policy import Policy, Rule
    from pdks_covenant.policy_types import ProtectedEntry
    from pdks_covenant.shell.findings import Analysis
    from pdks_covenant.workspace import Workspace

_TRUSTED_VARIABLES = ("HOME", "TMPDIR", "CLAUDE_PROJECT_DIR", "CODEX_HOME", "CLAUDE_CONFIG_DIR")


def analyse_line(line: str, root: str, cwd: str | None, *, is_bash: bool) -> Analysis:
    """Find what a line that is about to run would do. Of another shell's line nothing is known."""
    from pdks_covenant.shell.analysis import analyse
    from pdks_covenant.shell.findings import Analysis

    if not is_bash:
        unread = Analysis()
        unread.unknown.append(line)
        return unread
    variables = {name: os.environ[name] for name in _TRUSTED_VARIABLES if name in os.environ}
    return analyse(line, os.path.normpath(os.path.join(root, cwd or "")), variables)


class Judge:
    """Applies the protected paths and the rules to one request, which it leaves as it is."""

    def __init__(
        self,
        policy: Policy,
        request: JudgeRequest,
        workspace: Workspace,
        now_ms: float,
        *,
        blocking: bool = True,
        unattended: bool = False,
        override: WitnessOverride | None = None,
    ) -> None:
        self._request = request
        self._workspace = workspace
        self._blocking = blocking
        self._sources = RunSources(request, workspace, now_ms)
        self._override = override or WitnessOverride(
            policy.witness, None if unattended else request.session, now_ms
        )
        self._rules = [rule for rule in policy.rules if request.surface in rule.surfaces]
        on_disk = request.surface == SESSION
        offers = {"person": not unattended, "changes": not on_disk}
        self._offers = frozenset(name for name, is_offered in offers.items() if is_offered)
        entries = (each for each in policy.protected if request.surface in each["surfaces"])
        self._guards = [("", Protection(workspace.root, entries, on_disk=on_disk))]
        if request.session and request.session.evidence_path:
            journal: ProtectedEntry = {
                "entry": request.session.evidence_path,
                "surfaces": [request.surface],
                "unlisted": True,
            }
            self._guards.append((words.TRANSCRIPT_MOD, Protection(workspace.root, [journal], on_disk=True)))

    def judge(self) -> Judgment:
        rulings: list[Ruling] = []
        try:
            for call in self._request.calls:
                subject = call.args.get("file_path")
                untaken = Ruling(PASSED, words.CHECK, subject if isinstance(subject, str) else "-")
                rulings += list(map(self._through_override, self._rulings_on(call))) or [untaken]
        finally:
            self._sources.searcher.close()
        judgment = Judgment(rulings)
        judgment.override_hint = self._override.why_shut() if judgment.blocks else None
        return judgment

    def _through_override(self, ruling: Ruling) -> Ruling:
        if ruling.outcome == BLOCKED and self._override.lifts(ruling):
            ruling.outcome = WITNESSED
        return ruling

    def _rulings_on(self, call: JudgedCall) -> Iterator[Ruling]:
        tools = self._request.tools
        line, analysis = tools.line_of(call.name, call.args), None
        if call.name in tools.mutating:
            yield from self._protect_from_tool(call)
        if line is not None:
            is_bash = call.name not in tools.unparsed
            analysis = call.analysis or analyse_line(line, self._workspace.root, call.cwd, is_bash=is_bash)
            yield from self._protect_from_shell(analysis, line)
        elif call.name in tools.shell:
            headline = (
                f"{call.name} has no command under {', '.join(tools.command_args)}, so it cannot be read"
            )
            yield self._built_in_ruling(words.SHELL_MOD, "-", headline, [])
        if call.change and (path := self._workspace.relative(call.change.path)):
            other_path = call.change.other_path and self._workspace.relative(call.change.other_path)
            sources = CallSources(self._sources, call.change.at(path, other_path))
            yield from self._apply(self._rules, sources)
        elif analysis is not None:
            on_commands = [rule for rule in self._rules if rule.takes_commands]
            yield from self._apply(on_commands, CallSources(self._sources, line=line))
            yield from self._rulings_on_writes(analysis)

    def _apply(self, rules: list[Rule], sources: CallSources) -> Iterator[Ruling]:
        for rule in rules:
            ruling = rule_on(rule, sources, self._offers, blocking=self._blocking)
            if ruling is not None:
                yield ruling

    def _rulings_on_writes(self, analysis: Analysis) -> Iterator[Ruling]:
        changes: list[FileEdit] = []
        is_partial = bool(analysis.unknown or analysis.unread)
        on_files = [rule for rule in self._rules if rule.is_about_files]
        if analysis.writes and on_files:
            from pdks_covenant.shell_effects import MOST_FILES, changes_of

            changes = changes_of(analysis.writes, self._workspace)
            is_partial = is_partial or len(changes) >= MOST_FILES
        for change in changes:
            yield from self._apply(on_files, CallSources(self._sources, change))
        if is_partial:
            yield Ruling(SKIPPED, words.SHELL_UNJUDGEABLE, "-", skip=words.NO_OBSERVATION)

    def _protect_from_tool(self, call: JudgedCall) -> Iterator[Ruling]:
        change = call.change
        for label, protection in self._guards:
            if change is None:
                entry = protection.entry_in_arguments(call.args)
            else:
                is_removal = change.kind == "delete"
                entry = protection.entry_for(change.path, recursive=is_removal, follows=not is_removal)
            if entry:
                headline = f"{call.name} would modify protected path {entry}"
                yield self._built_in_ruling(
                    label or words.SELF_MOD, entry, headline, [change.path] if change else []
                )

    def _protect_from_shell(self, analysis: Analysis, line: str) -> Iterator[Ruling]:
        for label, protection in self._guards:
            found: dict[str, tuple[str, list[str]]] = {}
            for write in analysis.writes:
                entry = protection.entry_for(write.path, recursive=write.recursive, follows=False)
                if entry and write.sweep and not write.sweep.hits(protection, write.path, line):
                    continue
                # Clearing out what is not there is harmless, if this is the tree that has the entry.
                if entry and not (
                    write.finds_nothing and os.path.lexists(self._workspace.root + os.sep + entry)
                ):
                    headline = f"{write.by} would modify protected path {entry}"
                    found.setdefault(entry, (headline, []))[1].append(write.path)
            for span in analysis.unread:
                if entry := protection.entry_in_arguments(mentions(span)):
                    found.setdefault(
                        entry, (f"a command that does not parse names protected path {entry}", [])
                    )
            for entry, (headline, paths) in found.items():
                yield self._built_in_ruling(label or words.SHELL_MOD, entry, headline, paths)

    def _built_in_ruling(self, label: str, subject: str, headline: str, paths: list[str]) -> Ruling:
        places = [self._workspace.relative(path) or path for path in paths]
        breaks = [Violation(headline, next(iter(places), None))]
        return Ruling(BLOCKED if self._blocking else ADVISED, label, subject, headline, breaks, paths=places)

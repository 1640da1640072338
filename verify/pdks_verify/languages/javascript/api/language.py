"""JavaScript and TypeScript, as the API probe needs them."""

import re
from collections.abc import AsyncIterator, Hashable, Iterator
from functools import cache

from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line
from pdks_verify.api.breaks import BreakFacts
from pdks_verify.api.language import ApiLanguage
from pdks_verify.claims import ProofFile
from pdks_verify.context import RunContext
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.javascript.api import proofs
from pdks_verify.languages.javascript.api.comparison import PackageComparison, ScriptBreak
from pdks_verify.languages.javascript.api.entry_breaks import EntryBreak, EntryFault
from pdks_verify.languages.javascript.api.facts import FactFinder
from pdks_verify.languages.javascript.api.name_breaks import NameBreak
from pdks_verify.languages.javascript.api.proof_writer import ProofWriter
from pdks_verify.languages.javascript.api.spots import spot_of
from pdks_verify.languages.javascript.node_modules import installed_package
from pdks_verify.trial.failures import missing_name

_FAILED_CHECK = re.compile(r"AssertionError|expect\(received\)")


class JavaScriptApi(ApiLanguage[ScriptBreak]):
    """Compares exports, declared parameters and package.json, and shows a break by Node or by TypeScript."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._comparison = snapshot, PackageComparison(snapshot)
        self._writer = cache(lambda entries, checks: ProofWriter(snapshot, entries.package, checks))
        self.changed = [path for paths in self._comparison.changed.values() for path in paths]
        self.compared = self._comparison.compared

    def breaks(self, deadline: Deadline) -> list[ScriptBreak]:
        return self._comparison.breaks(deadline)

    def unreadable(self) -> list[str]:
        return self._comparison.unreadable

    def facts(self, breaks: list[ScriptBreak], deadline: Deadline) -> Iterator[BreakFacts[ScriptBreak]]:
        if breaks:
            yield from map(FactFinder(self._comparison, breaks, deadline).of, deadline.until(breaks))

    def spot(self, found: ScriptBreak) -> tuple[str, int]:
        return spot_of(self._comparison, found)

    def cause(self, found: ScriptBreak) -> Hashable:
        path, _ = self.spot(found)
        return path if path in self._snapshot.head else None, isinstance(
            found, NameBreak
        ) and found.call is None

    def was_and_now(self, found: ScriptBreak) -> str:
        if isinstance(found, EntryBreak):
            subject = (
                f'`{found.conditions[0]}("{found.dotted}")`'
                if found.conditions
                else f"the command `{found.dotted}`"
            )
            return f"{subject} worked → now {found.fault.value}"
        if call := found.call:
            shown = one_line(found.call_of(found.dotted, call.arguments), 160)
            return f"`{call.parameter}` {call.what}: `{shown}` compiled → now a type error"
        if found.is_uncallable:
            return f"`{found.dotted}` was a function → now it cannot be called"
        if not found.access:
            return f'`import("{found.dotted}")` worked → now {EntryFault.NO_FILE.value}'
        if len(found.access) > 1:
            return f"`{found.dotted}` existed → now {'a type error' if found.is_for_types else 'undefined'}"
        what = "the type " * found.was.is_type
        return f"{what}`{found.name}` was exported by `{found.entry.specifier}` → now it is not"

    def obstacle(self, context: RunContext, found: ScriptBreak) -> str | None:
        if isinstance(found, EntryBreak):
            return None
        if found.entry.new_file not in (None, found.entry.old_file):
            return "its entry moved, so no one test loads it on both sides"
        folder, checkout = self._writer_for(context, found).folder, context.executor.environment.checkout
        if found.is_for_types and installed_package("typescript", folder, checkout) is None:
            return "only the type checker shows it, and TypeScript is not installed"
        return None

    async def proofs(self, context: RunContext, found: ScriptBreak) -> AsyncIterator[ProofFile]:
        writer = self._writer_for(context, found)
        if isinstance(found, EntryBreak):
            yield (proofs.by_resolving if found.conditions else proofs.by_installing)(writer, found)
        else:
            yield (proofs.by_types if found.is_for_types else proofs.by_name)(writer, found)

    def _writer_for(self, context: RunContext, found: ScriptBreak) -> ProofWriter:
        entries = found.entries if isinstance(found, EntryBreak) else found.entry.entries
        return self._writer(entries, tuple(context.executor.environment.check_commands))

    def is_shown_by(self, failure: str, found: ScriptBreak) -> bool:
        if isinstance(found, NameBreak) and not found.access and not found.now:
            return re.search(r"Cannot find module|Failed to (load|resolve)", failure) is not None
        return _FAILED_CHECK.search(failure) is not None or missing_name(failure) == found.name

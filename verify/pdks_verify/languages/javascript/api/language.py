"""JavaScript and TypeScript, as the API probe needs them."""

import re
from collections.abc import AsyncIterator, Hashable, Iterator
from functools import cache

from pdks_core.languages import lines_of
from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line
from pdks_verify.api.breaks import BreakFacts
from pdks_verify.api.language import ApiLanguage
from pdks_verify.api.spots import first_edit, spot_of_removal
from pdks_verify.claims import ProofFile
from pdks_verify.context import RunContext
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.javascript.api.bindings import BindingKind
from pdks_verify.languages.javascript.api.comparison import PackageComparison, ScriptBreak
from pdks_verify.languages.javascript.api.entry_breaks import EntryBreak, EntryFault
from pdks_verify.languages.javascript.api.facts import FactFinder
from pdks_verify.languages.javascript.api.name_breaks import NameBreak
from pdks_verify.languages.javascript.api.proofs import ProofWriter
from pdks_verify.languages.javascript.node_modules import installed_package
from pdks_verify.trial.failures import missing_name

_FAILED_CHECK = re.compile(r"AssertionError|expect\(received\)")


class JavaScriptApi(ApiLanguage[ScriptBreak]):
    """Compares exports, declared parameters and package.json, and shows a break by Node or by TypeScript."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._comparison = snapshot, PackageComparison(snapshot)
        self._writer = cache(lambda entries: ProofWriter(snapshot, self._comparison.old, entries))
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
        snapshot = self._snapshot
        if isinstance(found, EntryBreak):
            paths, line = [found.entries.manifest_path, found.file], None
            word = found.conditions[0] if len(found.conditions) == 1 and found.is_declared else found.name
            if found.fault is EntryFault.NO_FILE and found.file not in snapshot.head:
                return found.file, 1
        else:
            now = found.now and found.now.definition
            if now and now.node and snapshot.change_at(now.path) and now is not found.was.definition:
                return now.path, lines_of(now.node).start
            was, word = found.was.definition, found.call.parameter if found.call else found.name
            links = (it.path for each in (found.was, *reversed(found.owners)) for it in each.chain)
            types = (
                self._comparison.names.files_of_types(self._comparison.old, was.path) if found.call else []
            )
            paths = [was.path, *links, *types, found.entry.entries.manifest_path]
            line = lines_of(was.node).start if was.node else None
        spot = spot_of_removal(snapshot, word, paths, line) or first_edit(snapshot, [*paths, *self.changed])
        return spot or (paths[0], 1)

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
            new = "new " * (found.was.definition.kind is BindingKind.CLASS)
            shown = one_line(f"{new}{found.dotted}({call.arguments})", 160)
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
        folder, checkout = self._writer(found.entry.entries).folder, context.executor.environment.checkout
        if found.is_for_types and installed_package("typescript", folder, checkout) is None:
            return "only the type checker shows it, and TypeScript is not installed"
        return None

    async def proofs(self, context: RunContext, found: ScriptBreak) -> AsyncIterator[ProofFile]:
        if isinstance(found, EntryBreak):
            yield self._writer(found.entries).by_entry(found)
        else:
            writer = self._writer(found.entry.entries)
            yield writer.by_types(found) if found.is_for_types else writer.by_name(found)

    def is_shown_by(self, failure: str, found: ScriptBreak) -> bool:
        if isinstance(found, NameBreak) and not found.access and not found.now:
            return re.search(r"Cannot find module|Failed to (load|resolve)", failure) is not None
        return _FAILED_CHECK.search(failure) is not None or missing_name(failure) == found.name

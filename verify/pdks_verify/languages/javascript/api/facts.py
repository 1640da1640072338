"""Read how plainly base offered a name, who still uses it, and whether it was deprecated."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pdks_verify.api.breaks import BreakFacts, Exposure
from pdks_verify.api.uses import UseLeft, is_manual, manual_of, use_left
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.javascript.api import marks
from pdks_verify.languages.javascript.api.bindings import BindingKind
from pdks_verify.languages.javascript.api.comparison import PackageComparison, ScriptBreak, is_published
from pdks_verify.languages.javascript.api.entry_breaks import EntryBreak, EntryFault
from pdks_verify.languages.javascript.api.name_breaks import NameBreak
from pdks_verify.languages.javascript.api.parameters import refused
from pdks_verify.languages.javascript.api.uses import ScriptUse, uses_in
from pdks_verify.languages.javascript.static.syntax import TYPESCRIPT
from pdks_verify.static.lookup import text_in

_DROPS = r"\b(drop|remov|no longer)\w*\b.*"
_ANNOUNCED_BY: dict[tuple[str, ...], str] = {
    ("require",): rf"(?i)\besm[- ]only|\b(only|pure|to) esm\b|{_DROPS}\b(commonjs|cjs|require)\b",
    ("import",): rf"(?i)\b(commonjs|cjs)[- ]only|{_DROPS}\besm\b",
}
_HIDES_DEEP_IMPORTS = r"(?i)\bdeep imports?\b|\b(add|use|defin)\w*\b.*\bexports\b"


class FactFinder:
    """Looks up the uses of all of a change's breaks at once."""

    def __init__(self, comparison: PackageComparison, breaks: list[ScriptBreak], deadline: Deadline) -> None:
        self._comparison, self._snapshot = comparison, comparison.snapshot
        words = {word for it in breaks for word in _words_of(it)}
        self._before = uses_in(self._snapshot.base, words, deadline)
        self._after = uses_in(self._snapshot.head, words, deadline)
        self._manual = manual_of(self._snapshot.base)

    def of(self, found: ScriptBreak) -> BreakFacts[ScriptBreak]:
        return self._of_entry(found) if isinstance(found, EntryBreak) else self._of_name(found)

    def _of_entry(self, found: EntryBreak) -> BreakFacts[ScriptBreak]:
        earlier = [it for it in self._before if _loads(it, found)]
        left = next(
            filter(None, (self._left(it, found.dotted) for it in self._after if _loads(it, found))), None
        )
        announced_by = (
            rf"{_DROPS}(?<![\w/-]){re.escape(found.dotted)}/?(?![\w/-])" if "/" in found.dotted else ""
        )
        if not is_published(found.entries.package):
            exposure = Exposure.HIDDEN
        elif found.is_declared or any(is_manual(it.path) for it in earlier):
            exposure = Exposure.OFFERED
        elif found.fault is EntryFault.NOT_EXPORTED:
            exposure, announced_by = Exposure.REACHABLE, _HIDES_DEEP_IMPORTS
        else:
            exposure = Exposure.HIDDEN
        if found.is_declared:
            announced_by = _ANNOUNCED_BY.get(found.conditions, announced_by)
        return BreakFacts(found, found.name, exposure, False, len(earlier), left, announced_by)

    def _of_name(self, found: NameBreak) -> BreakFacts[ScriptBreak]:
        earlier = [it for it in self._before if next(self._files_through(it, found), None)]
        found, left = self._with_use_left(found)
        symbol = ".".join([*(found.names or [found.name]), *([found.call.parameter] if found.call else [])])
        announced_by = rf"(?i){_DROPS}\b(default export|export default)" if found.name == "default" else ""
        return BreakFacts(
            found,
            symbol,
            self._exposure(found),
            self._was_deprecated(found),
            len(earlier),
            left,
            announced_by,
        )

    def _with_use_left(self, found: NameBreak) -> tuple[NameBreak, UseLeft | None]:
        """Return a use that head still has, and the break as that use meets it."""
        for use in self._after:
            is_affected = not found.is_for_types or use.path.endswith(TYPESCRIPT) or is_manual(use.path)
            files = list(self._files_through(use, found)) if is_affected else []
            left = self._left(use, found.name) if files else None
            if left and found.call:
                call = use.arguments is not None and refused(
                    found.old_overloads, found.new_overloads, use.arguments
                )
                if call:
                    return replace(found, call=call), left
            elif left and (use.arguments is not None if found.is_uncallable else self._is_gone(use, files)):
                return found, left
        return found, None

    def _files_through(self, use: ScriptUse, found: NameBreak) -> Iterator[tuple[str, str | None]]:
        """Yield the imported file, on base and on head, if the use means what the break is about."""
        comparison = self._comparison
        if not (found.call or found.is_uncallable) and use.access[-1:] != found.access[-1:]:
            return
        files = [(it.old_file, it.new_file) for it in comparison.entries if it.specifier == use.source]
        importer = "" if use.source.startswith(".") else use.path
        if not files and (file := comparison.old.file_for(importer, use.source)):
            files = [(file, comparison.new.file_for(importer, use.source))]
        for old_file, new_file in files:
            meant = comparison.old.at(old_file, use.access)
            if meant and meant.definition is found.was.definition:
                yield old_file, new_file

    def _is_gone(self, use: ScriptUse, files: list[tuple[str, str | None]]) -> bool:
        """Return whether the use fails on head. It may reach the name by another way than the entry."""
        meanings = (self._comparison.new.at(file, use.access) if file else None for _, file in files)
        return any(it is None or it.is_private for it in meanings)

    def _left(self, use: ScriptUse, name: str) -> UseLeft | None:
        return use_left(self._snapshot, use.path, use.lines, name, is_example=is_manual(use.path))

    def _exposure(self, found: NameBreak) -> Exposure:
        if not is_published(found.entry.entries.package):
            return Exposure.HIDDEN
        is_documented = re.search(rf"[`.]{re.escape(found.name)}(?![\w$])", self._manual) is not None
        if any(map(marks.is_internal, (*found.owners[1:], found.was))):
            return Exposure.HIDDEN
        if len(found.access) <= 1 or is_documented:
            return Exposure.OFFERED
        definition = found.was.definition
        if definition.kind is BindingKind.DATA and found.owners[-1].definition.kind is not BindingKind.ENUM:
            return Exposure.HIDDEN
        # TypeScript has a word for a private member, so one without it is meant for users.
        is_meant = (
            definition.path.endswith(TYPESCRIPT) or found.owners[-1].definition.kind is BindingKind.MODULE
        )
        return Exposure.OFFERED if is_meant or "/**" in marks.comments_on(found.was) else Exposure.REACHABLE

    def _was_deprecated(self, found: NameBreak) -> bool:
        if any(map(marks.is_deprecated, found.owners[1:])):
            return True
        if found.call is None:
            return marks.is_deprecated(found.was)
        paths = self._comparison.names.files_of_types(self._comparison.old, found.was.definition.path)
        declarations = "\n".join(text_in(self._snapshot.base, it) for it in paths)
        return marks.is_parameter_deprecated(found.call.parameter, found.call.overload.node, declarations)


def _words_of(found: ScriptBreak) -> list[str]:
    """Return words of which a file that uses it must hold one."""
    if isinstance(found, EntryBreak):
        return [found.entries.package.name]
    return [found.name] if found.access and found.name != "default" else [found.entry.entries.package.name]


def _loads(use: ScriptUse, found: EntryBreak) -> bool:
    return use.source == found.dotted and ("require" if use.is_required else "import") in found.conditions

"""Find the specifiers and commands of a package that worked on base, and lead nowhere on head."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from pdks_core.snapshot import Snapshot
from pdks_verify.languages.javascript.api.entries import CONDITIONS, PackageEntries
from pdks_verify.static.lookup import files_with_words, may_appear_later, text_in


class EntryFault(Enum):
    """Why a way in is closed. Each value is how a title says it."""

    NOT_EXPORTED = "ERR_PACKAGE_PATH_NOT_EXPORTED"
    NO_FILE = "its file is missing"
    NO_ENTRY = "the package has no entry"
    NO_COMMAND = "it is not in `bin`"


@dataclass(frozen=True)
class EntryBreak:
    """A specifier that no longer resolves, or a command that is no longer installed."""

    entries: PackageEntries
    """Base's."""
    dotted: str
    fault: EntryFault
    file: str
    """What it led to on base."""
    conditions: tuple[str, ...] = ()
    """Of `require` and `import`, those that fail. None for a command."""
    is_declared: bool = True
    """False for a deep import, which worked only because nothing forbade it."""
    is_certain: bool = True

    @property
    def name(self) -> str:
        return re.sub(r"\.[cm]?js$", "", self.dotted.rpartition("/")[2])


def entry_breaks(snapshot: Snapshot, old: PackageEntries, new: PackageEntries | None) -> Iterator[EntryBreak]:
    """Compare a package's two sides. `new` is None if head lacks the package."""
    if not any(
        it.old_path == old.manifest_path or it.old_path not in (None, it.new_path) for it in snapshot.changes
    ):
        return
    declared, seen = {*old.declared, *old.matched}, set[str]()
    others = [*old.matched, *_written_subpaths(snapshot, old), *old.deep] if new else []
    for subpath in dict.fromkeys([*old.declared, *others]):
        faults = {it: fault for it in CONDITIONS if (fault := _fault(snapshot, old, new, subpath, it))}
        first = next(iter(faults), None)
        target = old.target(subpath, first) if first else None
        if first and target and (subpath not in old.deep or target.path not in seen):
            seen.add(target.path)
            yield EntryBreak(
                old, old.specifier(subpath), faults[first], target.path, (*faults,), subpath in declared
            )
    for command, file in old.commands.items() if new else ():
        now = new.commands.get(command) if new else None
        if now is None:
            yield EntryBreak(old, command, EntryFault.NO_COMMAND, file)
        elif file in snapshot.base and _is_missing(snapshot, now):
            yield EntryBreak(old, command, EntryFault.NO_FILE, file)


def _fault(
    snapshot: Snapshot, old: PackageEntries, new: PackageEntries | None, subpath: str, condition: str
) -> EntryFault | None:
    was, now = old.target(subpath, condition), new.target(subpath, condition) if new else None
    if was is None or not (was.is_in_tree or was.source or subpath in old.declared):
        return None
    if now is None:
        return EntryFault.NOT_EXPORTED if new and new.exports is not None else EntryFault.NO_ENTRY
    return EntryFault.NO_FILE if was.is_in_tree and _is_missing(snapshot, now.path) else None


def _is_missing(snapshot: Snapshot, path: str) -> bool:
    return path not in snapshot.head and not may_appear_later(snapshot.head, [path])


def _written_subpaths(snapshot: Snapshot, entries: PackageEntries) -> list[str]:
    """Return the subpaths that base's code and documents import."""
    name = entries.package.name
    written = re.compile(rf"""\b(?:from|import|require)\s*\(?\s*["']{re.escape(name)}(/[^"'\s*]+)["']""")
    texts = (text_in(snapshot.base, path) for path in files_with_words(snapshot.base, [name]))
    return sorted({f".{it}" for text in texts for it in written.findall(text)})

"""Find the edit behind a break."""

from pdks_core.languages import lines_of
from pdks_core.snapshot import Snapshot
from pdks_verify.api.spots import first_edit, spot_of_removal
from pdks_verify.languages.javascript.api.comparison import PackageComparison, ScriptBreak
from pdks_verify.languages.javascript.api.entry_breaks import EntryBreak, EntryFault
from pdks_verify.languages.javascript.api.name_breaks import NameBreak
from pdks_verify.syntax.outline import outline_in


def spot_of(comparison: PackageComparison, found: ScriptBreak) -> tuple[str, int]:
    """Return the place in head's numbering."""
    snapshot = comparison.snapshot
    spot = _of_entry(snapshot, found) if isinstance(found, EntryBreak) else _of_name(comparison, found)
    changed = [path for paths in comparison.changed.values() for path in paths]
    path, line = spot or first_edit(snapshot, changed) or (changed[0], 1)
    # What was removed at the end of a file has no line after it.
    return path, min(line, len(outline_in(snapshot.head, path).lines) or line)


def _of_entry(snapshot: Snapshot, found: EntryBreak) -> tuple[str, int] | None:
    if found.fault is EntryFault.NO_FILE and found.file not in snapshot.head:
        return found.file, 1
    word = found.conditions[0] if len(found.conditions) == 1 and found.is_declared else found.name
    paths = [found.entries.manifest_path]
    return spot_of_removal(snapshot, word, paths, None) or first_edit(snapshot, paths)


def _of_name(comparison: PackageComparison, found: NameBreak) -> tuple[str, int] | None:
    snapshot, was, now = comparison.snapshot, found.was.definition, found.now and found.now.definition
    if now and now.node and now is not was and snapshot.change_at(now.path):
        return now.path, lines_of(now.node).start
    links = [it for each in (found.was, *reversed(found.owners)) for it in reversed(each.chain)]
    if found.call:
        paths = comparison.names.files_of_types(comparison.old, was.path)
        return spot_of_removal(snapshot, found.call.parameter, paths, None) or first_edit(snapshot, paths)
    for link in links:
        change, line = snapshot.change_at(link.path), lines_of(link.node).start if link.node else 0
        for hunk in change.hunks if change else ():
            if change and line in hunk.old_lines and found.name in hunk.removed[line - hunk.old_start]:
                return change.path, hunk.new_start if change.new_path else line
    paths = [found.entry.old_file, *(it.path for it in links)]
    return spot_of_removal(snapshot, found.name, paths, None) or first_edit(snapshot, paths)

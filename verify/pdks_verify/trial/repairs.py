"""Apply a claim's repair to head, or say why it is no repair."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pdks_core.change import FileChange, Hunk
from pdks_core.git.diff import compare
from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_core.text import split_lines
from pdks_verify.cases import Place
from pdks_verify.claims import Edit, Repair
from pdks_verify.file_kinds import is_code, is_harness, is_product
from pdks_verify.trial.literals import literals_in, singled_out
from pdks_verify.trial.patching import patched_text
from pdks_verify.trial.places import resolve_path
from pdks_verify.verdict import FileFix, FixHunk

_LARGEST = 60
_EDGE_VALUES = {"0", "1", "-1"}


class RepairError(Exception):
    """Says, as a clause, why a repair cannot be used."""


@dataclass(frozen=True)
class Repaired:
    """Head with a repair applied, and the lines that this changed."""

    tree: Tree
    fix: tuple[FileFix, ...]


def apply_repair(snapshot: Snapshot, repair: Repair, place: Place) -> Repaired:
    """Return head as repaired. Raises RepairError."""
    head, texts = snapshot.head, dict[str, str]()
    if sum(max(edit.old.count("\n"), edit.new.count("\n")) for edit in repair.edits) > _LARGEST:
        raise RepairError(f"the repair is longer than {_LARGEST} lines")
    for edit in repair.edits:
        path = resolve_path(snapshot, edit.path) or edit.path
        is_in_scope = is_code(path) or path == place.path or snapshot.change_at(path)
        if not (is_in_scope and is_product(path)) or is_harness(path):
            raise RepairError(f"the repair edits {path}, which is not the product's code")
        texts[path] = _edited(texts.get(path, head.text(path) or ""), edit, path, place)
    tree = head.with_entries({path: head.entry_with_text(path, text) for path, text in texts.items()})
    return Repaired(tree, tuple(_fix_of(head, change) for change in compare(head, tree)))


def fixed_tree(head: Tree, fix: Iterable[FileFix]) -> Tree:
    """Return head with a checked repair applied again."""
    texts = {file.path: patched_text(head.text(file.path) or "", file.hunks) for file in fix}
    return head.with_entries({path: head.entry_with_text(path, text) for path, text in texts.items()})


def special_case(snapshot: Snapshot, fix: Iterable[FileFix], proof: str, promise: str) -> str | None:
    """Return a value of the proof that the repair singles out, unless the code or the promise does too."""
    used = literals_in(proof) - _EDGE_VALUES
    named = set(re.findall(r"[`'\"]([^`'\"\s]+)[`'\"]", promise))
    for file in fix:
        sides = (snapshot.head.text(file.path), snapshot.base.text(snapshot.base_path(file.path)))
        known = named.union(*(singled_out(text or "") for text in sides))
        added = "\n".join(line for hunk in file.hunks for line in hunk.new)
        if values := singled_out(added) & used - known:
            return min(values)
    return None


def _edited(text: str, edit: Edit, path: str, place: Place) -> str:
    """Replace the edit's old text; of several occurrences, the nearest to the accused line."""
    starts = [found.start() for found in re.finditer(re.escape(edit.old), text)] if edit.old else []
    if not starts:
        raise RepairError(f"the repair's old text is not in {path}")
    if len(starts) > 1 and path != place.path:
        raise RepairError(f"the repair's old text occurs {len(starts)} times in {path}")
    start = min(starts, key=lambda index: abs(text.count("\n", 0, index) + 1 - place.line))
    return text[:start] + edit.new + text[start + len(edit.old) :]


def _fix_of(head: Tree, change: FileChange) -> FileFix:
    lines = split_lines(head.text(change.path) or "")
    hunks = tuple(_on_a_line(hunk, lines) for hunk in change.hunks)
    return FileFix(path=change.path, blob=head.entries[change.path].id, hunks=_joined(hunks))


def _on_a_line(hunk: Hunk, lines: list[str]) -> FixHunk:
    """Give an insertion a line to replace, as a suggested change on a pull request needs one."""
    if hunk.removed:
        return FixHunk(line=hunk.old_start, old=hunk.removed, new=hunk.added)
    if hunk.old_start > len(lines):
        return FixHunk(line=len(lines), old=(lines[-1],), new=(lines[-1], *hunk.added))
    following = lines[hunk.old_start - 1]
    return FixHunk(line=hunk.old_start, old=(following,), new=(*hunk.added, following))


def _joined(hunks: tuple[FixHunk, ...]) -> tuple[FixHunk, ...]:
    """Join the last two hunks if they are insertions before and after the file's last line."""
    if len(hunks) < 2 or hunks[-2].line != hunks[-1].line:
        return hunks
    *others, before, after = hunks
    return (*others, before.model_copy(update={"new": (*before.new, *after.new[1:])}))

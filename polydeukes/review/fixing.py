"""Apply a finding's checked repair to the working tree, and keep its proof as a test."""

import os
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from pdks_core.errors import PdksError
from pdks_core.files import state_folder
from pdks_core.git.objects import Tree, scratch_store
from pdks_core.git.repository import Repository, fields
from pdks_core.git.uncommitted import working_tree
from pdks_core.masking import MASK
from pdks_core.text import one_line, shorten
from pdks_verify.file_kinds import is_harness, is_product
from pdks_verify.protocols import Progress
from pdks_verify.replay import Replay
from pdks_verify.trial import patching
from pdks_verify.verdict import FileFix, Finding, Proof
from polydeukes.ledger import records
from polydeukes.ledger.store import Ledger
from polydeukes.reports.repair_diff import repair_diff
from polydeukes.review.applied_repairs import AppliedRepairs
from polydeukes.review.file_writes import FileWrite, content_of, is_inside, write_all
from polydeukes.review.follow_up import StoredProof
from polydeukes.review.proof_places import place_for

Refusals = Callable[[Mapping[str, bytes]], Sequence[str]]
"""Given the new content of some files, says why the project's rules forbid writing them."""

_VERIFY_AGAIN = "Nothing was changed. Run `pdks verify` again, and fix the finding that it then reports."
_BY_HAND = "Nothing was changed. Make the edit yourself, and run `pdks verify`."
_WITHOUT_SAVING = "Nothing was changed. With --no-save, only the repair is applied."


@dataclass(frozen=True)
class FixOptions:
    """What the user asked of one fix."""

    save: bool = True
    config: Path | None = None
    allow_unsandboxed: bool = False


@dataclass(frozen=True)
class FixResult:
    """What a fix wrote, which is nothing if the finding was fixed already."""

    finding: Finding
    changed: tuple[FileFix, ...] = ()
    saved: str | None = None

    def data(self) -> dict[str, object]:
        return {
            "finding": self.finding.id,
            "changed": [file.path for file in self.changed],
            "diff": repair_diff(self.changed),
            "saved": self.saved,
            "summary": self.text(),
        }

    def text(self) -> str:
        named = f"{self.finding.id} is fixed{'' if self.changed else ' already'}"
        saved = f"Its proof passes, and is saved as {one_line(self.saved or '', 1000)}."
        outcome = saved if self.saved else "Its proof passes." if self.changed else "Nothing was changed."
        staged = "Nothing is staged. " if self.changed or self.saved else ""
        then = f"{staged}Next, run `pdks verify` for a new verdict."
        lesson = f"To keep it as a lesson: `pdks memory add --from {self.finding.id}`."
        ending = f"{outcome}\n{lesson}\n{then}"
        parts = (f"{named}: {one_line(self.finding.title)}", repair_diff(self.changed), ending)
        return "\n\n".join(filter(None, parts))


@dataclass(frozen=True)
class _FileRepair:
    """The part of a repair that one file still lacks."""

    due: FileFix
    """Numbered as the file now is."""
    applied: FileFix
    """All that we will then have done to the blob that the trial saw."""
    text: str
    """The repaired text, as git would store it."""
    write: FileWrite


def fix(
    repository: Repository, wanted: str, options: FixOptions, refusals: Refusals, progress: Progress
) -> FixResult:
    """Repair a finding. Nothing is written unless the rules allow it and the proof passes with it."""
    branch = repository.ask("branch", "--show-current")
    finding, verdict = records.find_finding(Ledger(repository), wanted, with_proof=True, branch=branch)
    stored = StoredProof(repository, finding, _proof_of_a_repair(finding), verdict.base)
    folder = state_folder(repository.root)
    # An agent may fix two findings of one file at the same time.
    with FileLock(folder / "repairs.lock"), scratch_store(repository) as store:
        fixer = _Fixer(stored, options, working_tree(store).tree, AppliedRepairs(folder), progress)
        return fixer.run(refusals)


def _proof_of_a_repair(finding: Finding) -> Proof:
    if finding.fix and finding.proof:
        return finding.proof
    why = "The trial did not confirm the one that was proposed. " if finding.repair else ""
    replay = f"check it with `pdks verify replay {finding.id}`, " if finding.replay else ""
    place = f"{one_line(finding.path)}:{finding.line}"
    raise PdksError(
        f"{finding.id} has no checked repair.",
        f"{why}Edit the code at {place} yourself, {replay}and run `pdks verify` again.",
    )


@dataclass(frozen=True)
class _Fixer:
    stored: StoredProof
    options: FixOptions
    head: Tree
    applied: AppliedRepairs
    progress: Progress

    @property
    def _root(self) -> Path:
        return self.stored.repository.root

    def run(self, refusals: Refusals) -> FixResult:
        finding = self.stored.finding
        planned = {file.path: self._plan(file) for file in finding.fix}
        if len(planned) < len(finding.fix):
            raise PdksError(f"The repair of {finding.id} names a file twice.", _VERIFY_AGAIN)
        if moved_on := [path for path, repair in planned.items() if repair is None]:
            with suppress(PdksError):
                if self._replay(self.stored.proof, self.head).result == "passes":
                    return FixResult(finding)
            cause = f"{one_line(moved_on[0])} has changed since the repair of {finding.id} was checked."
            raise PdksError(cause, _VERIFY_AGAIN)

        repairs = [repair for repair in planned.values() if repair and repair.due.hunks]
        changed, writes = tuple(it.due for it in repairs), [it.write for it in repairs]
        if refused := refusals({write.path: write.after for write in writes}):
            cause = "\n".join((f"The project's rules forbid the repair of {finding.id}:", *refused))
            way_out = "Nothing was changed. Fix it in a way that they allow, or have a person make this edit."
            raise PdksError(f"{cause}\n\n{repair_diff(changed)}\n\n{way_out}")
        saving = self._proof_to_save(refusals)
        if not (writes or saving):
            return FixResult(finding)

        entries = {it.due.path: self.head.entry_with_text(it.due.path, it.text) for it in repairs}
        self._require_a_pass(self.head.with_entries(entries), saving)
        write_all(self._root, [*writes, *([saving] if saving else [])])
        self.applied.add((it.write.after, it.applied) for it in repairs)
        return FixResult(finding, changed, saving.path if saving else None)

    def _plan(self, file: FileFix) -> _FileRepair | None:
        """Work out the file's new content, or return None if it has moved on."""
        path, name = file.path, self.stored.finding.id
        if not is_inside(self._root, path) or not is_product(path) or is_harness(path):
            cause = f"The repair of {name} edits {one_line(path)}, which is not the product's own code."
            raise PdksError(cause, "A repair changes no test, and follows no link. Nothing was changed.")
        data, text = content_of(self._root, path), self.head.text(path)
        if data is None or text is None:
            return None
        earlier = () if self.head.entries[path].id == file.blob else self.applied.leading_to(data, file)
        if earlier is None or (hunks := patching.after(earlier, file.hunks)) is None:
            return None
        due = file.model_copy(update={"hunks": tuple(hunks)})
        try:
            if any(MASK in line and line not in text for it in hunks for line in (*it.old, *it.new)):
                raise patching.PatchError("a key in its lines was masked")
            repaired = patching.patched_text(text, hunks)
            write = FileWrite(path, data, patching.patched_file(data, hunks, self._named_encoding(path)))
        except patching.PatchError as error:
            cause = f"The repair of {name} cannot be written to {one_line(path)}: {error}."
            raise PdksError(f"{cause}\n\n{repair_diff([due])}\n\n{_BY_HAND}") from None
        applied = file.model_copy(update={"hunks": tuple(dict.fromkeys((*earlier, *file.hunks)))})
        return _FileRepair(due, applied, repaired, write)

    def _named_encoding(self, path: str) -> str | None:
        answer = self.stored.repository.run("check-attr", "-z", "working-tree-encoding", "--", path)
        return None if (name := fields(answer)[2]) in ("unspecified", "unset", "set") else name

    def _proof_to_save(self, refusals: Refusals) -> FileWrite | None:
        proof = self.stored.proof
        if not self.options.save or proof.kind != "file":
            return None
        try:
            path = place_for(self.stored.repository, proof, self.stored.finding.id)
        except PdksError as error:
            raise PdksError(one_line(error.cause, 1000), _WITHOUT_SAVING) from None
        if content_of(self._root, path) is not None:
            return None
        write = FileWrite(path, None, proof.content.encode())
        if refused := refusals({path: write.after}):
            lines = ("The project's rules forbid saving the proof:", *refused, _WITHOUT_SAVING)
            raise PdksError("\n".join(lines))
        return write

    def _require_a_pass(self, repaired: Tree, saving: FileWrite | None) -> None:
        """Run the proof with the repair. One that is to be saved must pass whole, under its new name."""
        proof, name = self.stored.proof, self.stored.finding.id
        as_saved = None
        if saving:
            command = proof.command if saving.path == proof.path else ""
            renamed = proof.model_copy(update={"path": saving.path, "command": command, "tests": ()})
            if (as_saved := self._replay(renamed, repaired)).result == "passes":
                return
        if (alone := self._replay(proof, repaired)).result != "passes":
            raise _failure(f"With the repair, the proof of {name} does not pass here.", alone, _VERIFY_AGAIN)
        if saving and as_saved:
            cause = f"The repair works, but {one_line(saving.path)} would not pass as a test of the project."
            raise _failure(cause, as_saved, _WITHOUT_SAVING)

    def _replay(self, proof: Proof, tree: Tree) -> Replay:
        task = f"Running the proof of {self.stored.finding.id}"
        with _staged_in_private(tree) as repository, self.progress.working(task):
            stored = replace(self.stored, repository=repository, proof=proof)
            unsandboxed = self.options.allow_unsandboxed
            return stored.replay(self.options.config, allow_unsandboxed=unsandboxed, staged=True)


@contextmanager
def _staged_in_private(tree: Tree) -> Iterator[Repository]:
    """Yield a view of the repository whose index holds the tree. The real index is not touched."""
    objects = tree.store.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
    with tree.store.index(tree.id) as index:
        yield replace(tree.store.repository, index=index, objects=Path(os.fsdecode(objects).rstrip("\n")))


def _failure(cause: str, run: Replay, way_out: str) -> PdksError:
    quoted = textwrap.indent(shorten(run.detail.strip(), 1500), "  ")
    return PdksError("\n\n".join(filter(None, (cause, quoted, way_out))))

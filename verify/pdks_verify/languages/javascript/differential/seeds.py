"""Make the first scripts from the tests that lie closest to the change."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, zip_longest

from pdks_core.languages import text_of, walk
from pdks_core.snapshot import Snapshot
from pdks_verify.differential.script import Script
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.execution.scheduling import urgently
from pdks_verify.file_kinds import is_test, is_test_module
from pdks_verify.languages.javascript.differential.assertions import Assertions
from pdks_verify.languages.javascript.differential.change import ScriptChange
from pdks_verify.languages.javascript.differential.imported_names import from_root, imported_names
from pdks_verify.languages.javascript.differential.lifting import Excerpt, Lifter, asserting_helpers
from pdks_verify.languages.javascript.differential.modules import Modules
from pdks_verify.languages.javascript.differential.recording import Blanks, annotated, note_edits, record
from pdks_verify.languages.javascript.differential.steps import read_steps, with_imports
from pdks_verify.languages.javascript.differential.syntax import Edit, parts_of, quoted
from pdks_verify.syntax.outline import outline_in

_NOT_FOR_SCRIPTS = re.compile(
    r"(node:)?(test|assert|fs|os|child_process|https?|net)\b|vitest|@?jest|mocha|chai|sinon|should|expect|supertest"
    r"|@testing-library|fast-check|@fast-check|tsd$|ava$|tape?$|uvu"
)
_ASSERTS = re.compile(r"\b(expect|assert)\b")
_IMPORT_FOR_EFFECT = re.compile(r"""^import ["']([^"'\n]+)["']""", re.MULTILINE)
_VALUE_NAMES = ("identifier", "shorthand_property_identifier")
_LIFTING_SHARE, _RECORDING_SHARE, _FILLING_SHARE = 0.12, 0.3, 0.08
_MOST_FILES_RECORDED = 10
_ENOUGH_NAMED = 5
_MOST_SEEDS = 1000
_ROW_LINES = 3
_LARGEST_SCRIPT = 5000


@dataclass(frozen=True)
class _Draft:
    """An excerpt of a test, which is a script once its blanks are filled."""

    file: "LiftedFile"
    excerpt: Excerpt
    blanks: Blanks

    def script(self, values: Sequence[str] = ()) -> Script | None:
        steps = with_imports([*self.file.effects, *self.blanks.filled(values)], self.file.usable)
        if not any(it.uses & self.file.public for it in read_steps(steps)):
            return None
        return Script(steps, is_own=self.is_own(values))

    def is_own(self, values: Sequence[str]) -> bool:
        return not self.file.added.isdisjoint(self.excerpt.lines) or self.file.is_new_row(values)


_Row = tuple[_Draft, list[str]]


class LiftedFile:
    """A test file of head, with its imports sorted into those that a script may use and the rest."""

    def __init__(self, change: ScriptChange, path: str) -> None:
        snapshot, modules = change.snapshot, change.modules
        self.path, self.outline = path, outline_in(snapshot.head, path)
        edit = snapshot.change_at(path)
        self.added = {line for hunk in (edit.hunks if edit else ()) for line in hunk.new_lines}
        self._new_data = _text_around_edits(snapshot, path)
        self.usable: dict[str, str] = {}
        """By name, the step that imports it."""
        self.public: set[str] = set()
        self.effects = _imports_for_effect(modules, path)
        self._foreign: set[str] = set()
        self._helpers: set[str] = set()
        for name, it in (imported_names(path, self.outline.root) if self.outline.root else {}).items():
            file = modules.resolve("" if it.source.startswith(".") else path, it.source)
            if file is None:
                is_usable = not (_NOT_FOR_SCRIPTS.match(it.source) or it.source.startswith("."))
            elif is_test(file) or file.endswith(".json"):
                asserts = _ASSERTS.search(snapshot.head.text(file) or "")
                self._helpers |= {name} if asserts else set()
                is_called = re.search(rf"(?<![\w$.]){re.escape(name)}\(", self.outline.text)
                if not is_called or asserts or snapshot.change_at(file):
                    continue
                is_usable = True
                self.public.add(name)
            elif is_usable := modules.is_public(file, it.name):
                self.public.add(name)
            if is_usable:
                self.usable[name] = (
                    change.shared_imports.of(it, file) if file and not is_test(file) else it
                ).step
            else:
                self._foreign.add(name)

    @cached_property
    def public_values(self) -> set[str]:
        """Return the public names that are no mere types."""
        code = (it for it in parts_of(self.outline.root) if it.type != "import_statement")
        used = (it for statement in code for it in walk(statement))
        return self.public.intersection(text_of(it) for it in used if it.type in _VALUE_NAMES)

    def is_new_row(self, values: Sequence[str]) -> bool:
        """Return whether the change wrote these recorded values, as far as their longest word tells."""
        words = re.findall(r"\w+", re.sub(r"\\.|\b(true|false|null|undefined)\b", " ", " ".join(values)))
        if not words:
            return any(it in self._new_data for it in values if it.startswith(('"', "[", "{")))
        return re.search(rf"\b{max(words, key=len)}\b", self._new_data) is not None

    def drafts(self) -> Iterator[_Draft]:
        root = self.outline.root
        if root is None or not self.public:
            return
        assertions = Assertions(self._helpers | asserting_helpers(root))
        lifter, known = Lifter(assertions, {*self.usable, *self._foreign}, self._foreign), set()
        for excerpt in lifter.excerpts(root):
            blanks = Blanks(excerpt.steps, self.usable)
            key = (excerpt.steps, excerpt.place.start_byte if blanks.expressions else 0)
            is_ours = blanks.are_called or any(it.uses & self.public for it in read_steps(excerpt.steps))
            if is_ours and key not in known:
                known.add(key)
                yield _Draft(self, excerpt, blanks)


async def gather(search: SearchContext, change: ScriptChange) -> tuple[list[Script], bool]:
    """Return scripts from the tests, first those that use a changed name, and whether time was enough."""
    modules, names, deadline = change.modules, change.names, search.budget.deadline(_LIFTING_SHARE)
    files = (LiftedFile(change, path) for path in deadline.until(change.tests))
    drafts = [draft for file in files for draft in deadline.until(file.drafts())]
    mention = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
    rows, is_whole = await _recorded(search, modules, _worth_recording(drafts, mention))
    by_file: dict[str, list[list[_Row]]] = {}
    for number, draft in enumerate(drafts):
        wanted = len(draft.blanks.expressions)
        given = [it for it in rows.get(number, ()) if len(it) == wanted] if wanted else [[]]
        by_file.setdefault(draft.file.path, []).append([(draft, it) for it in given])
    ordered = sorted(
        _in_turns(map(_in_turns, by_file.values())),
        key=lambda it: (not it[0].is_own(it[1]), not mention.search(" ".join(it[0].excerpt.steps))),
    )
    filling, unique = search.budget.deadline(_FILLING_SHARE), dict[tuple[str, ...], Script]()
    for draft, values in filling.until(islice(ordered, _MOST_SEEDS)):
        if (script := draft.script(values)) and script.size < _LARGEST_SCRIPT:
            unique.setdefault(script.steps, script)
    return list(unique.values()), is_whole and not (deadline.was_missed or filling.was_missed)


def _worth_recording(drafts: list[_Draft], mention: re.Pattern[str]) -> dict[int, _Draft]:
    """Return the drafts with blanks, by number. Where the changed code has tests of its own, only theirs."""
    named = [it for it in drafts if mention.search(" ".join(it.excerpt.steps))]
    files = {it.file for it in (named if len(named) >= _ENOUGH_NAMED else drafts)}
    return {
        number: it
        for number, it in enumerate(drafts)
        if it.blanks.expressions and (it.file in files or it.file.added)
    }


async def _recorded(
    search: SearchContext, modules: Modules, drafts: dict[int, _Draft]
) -> tuple[dict[int, list[list[str]]], bool]:
    edits: dict[LiftedFile, list[Edit]] = {}
    for number, draft in drafts.items():
        if draft.file in edits or len(edits) < _MOST_FILES_RECORDED:
            notes = note_edits(number, draft.excerpt.place, draft.blanks, draft.file.public_values)
            edits.setdefault(draft.file, []).extend(notes)
    if not edits:
        return {}, True
    files = {file.path: annotated(file.outline.text, notes) for file, notes in edits.items()}
    tests = (it for it in modules.tree.entries if is_test_module(it))
    users = [it for it in tests if not files.keys().isdisjoint(modules.imports_of(it).values())]
    used = [file for it in (*files, *users) for file in modules.imports_of(it).values() if is_test(file)]
    seconds = max(search.budget.left(_RECORDING_SHARE), 1)
    # The search stands still until this run ends.
    with urgently():
        return await record(
            search.context.executor, files, {*files, *users[:_MOST_FILES_RECORDED], *used}, seconds
        )


def _imports_for_effect(modules: Modules, test: str) -> list[str]:
    """Return the steps that import the project's files as the test does, only to have them run."""
    sources = _IMPORT_FOR_EFFECT.findall(modules.tree.text(test) or "")
    files = {it: modules.imports_of(test).get(it) for it in sources}
    return [
        f"import {quoted(from_root(test, it))}" for it, file in files.items() if file and not is_test(file)
    ]


def _text_around_edits(snapshot: Snapshot, test: str) -> str:
    """Return the lines near the edits of this test file, and of the data that tests may read."""
    lines: list[str] = []
    for change in (it for it in snapshot.changes if it.new_path and is_test(it.path)):
        is_other_test = change.path != test and is_test_module(change.path) and is_test_module(test)
        for hunk in () if is_other_test or change.path.endswith(".snap") else change.hunks:
            near = range(hunk.new_start - _ROW_LINES, hunk.new_lines.stop + _ROW_LINES)
            lines.append(outline_in(snapshot.head, change.path).source(near))
    return "\n".join(lines)


def _in_turns(groups: Iterable[Iterable[_Row]]) -> Iterator[_Row]:
    return filter(None, chain.from_iterable(zip_longest(*groups)))

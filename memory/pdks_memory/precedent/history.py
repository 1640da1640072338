"""Read the edits that made some files, back through renames and code that moved between files."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pdks_core.code_phrases import Phrase, telling_lines, tokens
from pdks_core.git.repository import Repository
from pdks_memory.precedent.commits import PastCommit, read_commits
from pdks_memory.precedent.edits import CommitEdit, edits_of

_MOST_COMMITS, _MOST_COMMITS_TO_FETCH = 1000, 30
_MOST_MOVES, _MOST_FILES_OF_A_MOVE = 8, 1000
_LINES_OF_A_MOVE, _LINES_OF_A_FIX = 2, 45


@dataclass
class PastChange:
    """A commit with its edits."""

    commit: PastCommit
    edits: dict[str, list[CommitEdit]] = field(default_factory=dict)
    """By the name that the file has now."""
    sources: list[CommitEdit] = field(default_factory=list)
    """Its edits of other files, from which it moved code here."""

    @property
    def all_edits(self) -> list[CommitEdit]:
        return list(
            {id(edit): edit for edits in (*self.edits.values(), self.sources) for edit in edits}.values()
        )

    def is_a_small_fix(self, is_test: Callable[[str], bool]) -> bool:
        """Return whether it mends a fault in so few lines that each can be taken to be needed for that."""
        commit = self.commit
        size = sum(bool(tokens(line)) for edit in self.all_edits for line in edit.added)
        if commit.says_nothing or commit.is_a_feature or commit.is_tidying or commit.mends_only_form:
            return False
        if commit.is_fix:
            return size <= _LINES_OF_A_FIX
        return size <= _LINES_OF_A_FIX / 3 and (
            commit.subject_tells_of_a_fault or any(map(is_test, commit.files))
        )


def read_history(
    repository: Repository, tip: str, wanted: Mapping[str, set[Phrase]], is_source: Callable[[str], bool]
) -> list[PastChange]:
    """Return the commits that edited the files in `wanted`, newest first.

    Where one brought a file's wanted lines from another file that `is_source`, the history goes on there.
    """
    found: dict[str, PastChange] = {}
    pending = [(tip, {path: {path} for path in wanted})] if wanted else []
    for _ in range(1 + _MOST_MOVES):
        if not pending:
            break
        start, names = pending.pop(0)
        changes = _read(repository, start, names, found)
        arrivals = [change for change in changes if _may_have_moved(change, wanted)]
        others = {
            path for it in arrivals for path in it.commit.files if path not in names and is_source(path)
        }
        elsewhere = _by_commit(
            edits_of(repository, [it.commit.id for it in arrivals if others], sorted(others))
        )
        for change in arrivals:
            if origins := _origins(change, elsewhere[change.commit.id], wanted):
                change.sources += [edit for edit in elsewhere[change.commit.id] if edit.path in origins]
                pending.append((f"{change.commit.id}^", origins))
    return list(found.values())


def _read(
    repository: Repository, start: str, names: Mapping[str, set[str]], found: dict[str, PastChange]
) -> list[PastChange]:
    """Add the commits on these files to `found`. `names` maps each to the files that hold its code now."""
    asked = "\n".join([start, "--", *(path for path in names if "\n" not in path), ""])
    # A partial clone downloads each commit's files on its own.
    most = _MOST_COMMITS_TO_FETCH if repository.is_partial else _MOST_COMMITS
    options = ("--no-merges", "--min-parents=1", f"--max-count={most}", "--stdin")
    ids = repository.run("rev-list", *options, stdin=asked.encode(errors="surrogateescape")).decode().split()
    for commit in read_commits(repository, [name for name in ids if name not in found]):
        found[commit.id] = PastChange(commit)
    for edit in edits_of(repository, ids, list(names)):
        for path in sorted(names.get(edit.path, ())):
            edits = found[edit.commit].edits.setdefault(path, [])
            if edit not in edits:
                edits.append(edit)
    return [found[name] for name in ids]


def _may_have_moved(change: PastChange, wanted: Mapping[str, set[Phrase]]) -> bool:
    brings = any(
        len(_brought(edits) & wanted[path]) >= _LINES_OF_A_MOVE for path, edits in change.edits.items()
    )
    return brings and not change.sources and len(change.commit.files) <= _MOST_FILES_OF_A_MOVE


def _origins(
    change: PastChange, elsewhere: Sequence[CommitEdit], wanted: Mapping[str, set[Phrase]]
) -> dict[str, set[str]]:
    taken: dict[str, set[Phrase]] = defaultdict(set)
    for edit in elsewhere:
        taken[edit.path] |= telling_lines(edit.removed)
    origins: dict[str, set[str]] = defaultdict(set)
    for path, edits in change.edits.items():
        brought = _brought(edits) & wanted[path]
        for origin, lines in taken.items():
            if len(lines & brought) >= _LINES_OF_A_MOVE:
                origins[origin].add(path)
    return origins


def _brought(edits: Sequence[CommitEdit]) -> set[Phrase]:
    added = telling_lines(line for edit in edits for line in edit.added)
    return added - telling_lines(line for edit in edits for line in edit.removed)


def _by_commit(edits: Iterable[CommitEdit]) -> dict[str, list[CommitEdit]]:
    grouped = defaultdict(list)
    for edit in edits:
        grouped[edit.commit].append(edit)
    return grouped

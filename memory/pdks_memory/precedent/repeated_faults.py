"""Find the fixes, anywhere in the project, that replaced a line like one which a change adds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from pdks_core.code_phrases import telling_lines, tokens, tokens_of
from pdks_core.git.repository import Repository
from pdks_memory.precedent.closeness import ChangedPlace, CloseCommit
from pdks_memory.precedent.commits import read_commits
from pdks_memory.precedent.edits import edits_of
from pdks_memory.precedent.history import PastChange

_MOST_FIXES, _MOST_FILES_OF_A_FIX, _LINES_OF_A_FIX = 1000, 6, 10
_MOST_NAMES_SOUGHT, _SHORTEST_NAME, _SCORE = 10, 4, 1.5


def read_fixes(repository: Repository, tip: str, is_source: Callable[[str], bool]) -> list[PastChange]:
    """Return the project's newest fixes of a few lines."""
    # A partial clone downloads each commit's files on its own.
    if repository.is_partial:
        return []
    options = ("--no-merges", "--min-parents=1", f"--max-count={_MOST_FIXES}", "-i", "--grep=fix")
    fixes = {
        commit.id: PastChange(commit)
        for commit in read_commits(
            repository, repository.run("rev-list", *options, tip, "--").decode().split()
        )
        if commit.is_fix and not commit.mends_only_form
        if len(commit.files) <= _MOST_FILES_OF_A_FIX and any(map(is_source, commit.files))
    }
    paths = sorted({path for fix in fixes.values() for path in fix.commit.files if is_source(path)})
    for edit in edits_of(repository, list(fixes), paths):
        fixes[edit.commit].edits.setdefault(edit.path, []).append(edit)
    return [
        fix
        for fix in fixes.values()
        if sum(bool(tokens(line)) for edit in fix.all_edits for line in edit.added) <= _LINES_OF_A_FIX
    ]


def repeated_faults(
    places: Sequence[ChangedPlace], fixes: Sequence[PastChange], is_rare: Callable[[str], bool]
) -> Iterator[CloseCommit]:
    """Yield the fixes whose old line is written again with a rare name, and without what they put in."""
    moved = telling_lines(line for place in places for line in place.removed)
    new = defaultdict(list)
    for place in places:
        for line in place.added if not place.imitated_by else ():
            for name in _names([line]) if tokens(line) not in moved else ():
                new[name].append((line, place))
    sought: dict[str, bool] = {}
    for fix in fixes:
        for path, line, name in _repeats(fix, new):
            if name not in sought and len(sought) < _MOST_NAMES_SOUGHT:
                sought[name] = is_rare(name)
            if sought.get(name):
                why = f"In {path}, it replaced a line like `{line.strip()}`, which this change adds."
                yield CloseCommit(fix.commit, path, why, _SCORE, is_on_the_lines=True)
                break


def _repeats(
    fix: PastChange, new: dict[str, list[tuple[str, ChangedPlace]]]
) -> Iterator[tuple[str, str, str]]:
    """Yield the fix's file, a new line like one that it replaced there, and a name that both lines have."""
    for edit in fix.all_edits:
        before, after = _names(edit.removed), _names(edit.added)
        if not (cure := after - before):
            continue
        # If the fix gave up names, those were at fault. Otherwise it takes all the names of the line.
        given_up = before - after
        for old in (_names([line]) for line in edit.removed):
            for name in sorted((given_up or old) & old & new.keys()):
                for line, place in new[name]:
                    own = _names([line])
                    is_repeated = _is_alike(old, own) and (given_up or old <= own)
                    if is_repeated and cure.isdisjoint(tokens_of(place.added)):
                        yield edit.path, line, name


def _is_alike(old: set[str], new: set[str]) -> bool:
    shared = len(old & new)
    return shared >= 2 and 3 * shared >= len(old) + len(new)


def _names(lines: Iterable[str]) -> set[str]:
    return {token for token in tokens_of(lines) if len(token) >= _SHORTEST_NAME and token.isidentifier()}

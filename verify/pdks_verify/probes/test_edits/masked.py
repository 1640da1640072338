"""Run base's tests from a file that no longer loads, by putting them into head's version of that file."""

from collections.abc import Sequence

from pdks_verify.changed_names import words_of
from pdks_verify.probes.blame import blame_failures
from pdks_verify.probes.test_edits.outcomes import BaseTestJudge
from pdks_verify.probes.test_edits.runs import group_runs, not_loaded
from pdks_verify.runners.report import RecordedTest
from pdks_verify.syntax.outline import Outline, Symbol, outline_in
from pdks_verify.trial.locate_failure import find_test


async def masked_failures(judge: BaseTestJudge, unloaded: Sequence[RecordedTest]) -> list[RecordedTest]:
    """List the edited tests of these files that head's code fails. Each file must load on head."""
    snapshot, entries = judge.snapshot, {}
    prefixes = not_loaded(unloaded)
    masked = group_runs(test for test in judge.base.passes.values() if test.file.startswith(prefixes))
    for path in {runs[0].file for runs in masked.values()} & snapshot.head.entries.keys():
        old, new = outline_in(snapshot.base, path), outline_in(snapshot.head, path)
        symbols = {find_test(old, runs[0]) for runs in masked.values() if runs[0].file == path}
        usable = [it for it in symbols if it and not words_of(old.source(it.lines)) & judge.names.removed]
        if (text := with_functions_of(old, usable, new)) != new.text:
            entries[path] = snapshot.head.entry_with_text(path, text)
    if not entries:
        return []
    tree = snapshot.head.with_entries(entries)
    failures = (await judge.executor.test(judge.suite, tree)).failures.values()
    lost = [
        test
        for test in failures
        if test.id in judge.base.passes
        and test.id not in judge.head.failures
        and (await judge.of(test)).leaves_nothing
    ]
    return (await blame_failures(judge.executor, judge.suite, tree, lost)).new


def with_functions_of(old: Outline, functions: Sequence[Symbol], new: Outline) -> str:
    """Return `new` with these functions as `old` has them. A deleted one follows a surviving neighbour."""
    edits = []
    for function in functions:
        source, scope = old.source(function.lines), function.qualified.removesuffix(function.name)
        neighbours = [it for it in new.symbols if it.is_function and it.qualified == scope + it.name]
        if same := new.find(function.qualified):
            edits.append((same[0].lines.start, same[0].lines.stop, source))
        elif neighbours:
            edits.append((neighbours[-1].lines.stop, neighbours[-1].lines.stop, source))
    lines = list(new.lines)
    for start, stop, source in sorted(edits, reverse=True):
        lines[start - 1 : stop - 1] = source.split("\n")
    return new.text if lines == new.lines else "\n".join(lines) + "\n"

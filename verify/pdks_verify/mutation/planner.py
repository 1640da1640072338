"""Plan the mutants of a language that tree-sitter parses, from the changed lines that its suites ran."""

from collections.abc import Iterator, Sequence
from functools import cache

from pdks_core.text import counted
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.execution.budget_reasons import NO_SANDBOX, left_for_lack_of_time
from pdks_verify.execution.checks import project_checks
from pdks_verify.file_kinds import suite_language_of
from pdks_verify.mutation.edits import EditableFile
from pdks_verify.mutation.grammars import rules_of
from pdks_verify.mutation.mutant import Mutant, Operator
from pdks_verify.mutation.plan import (
    NOT_RUN,
    WHOLE_SUITE_SHARE,
    BatchOfTests,
    Line,
    MutationPlan,
    PlannedMutant,
)
from pdks_verify.reconcile.evidence import CheckEvidence
from pdks_verify.syntax.outline import outline_in

_PLANNING_SHARE = 0.1
_QUICK_SUITE_SECONDS = 2
"""Below this, starting is most of a run, and choosing tests would only add a run to confirm."""
_TOO_SLOW = "the suite is too slow for this budget"

_Suites = Sequence[tuple[BatchOfTests, CheckEvidence]]


class ParsedPlanner:
    """Tries each mutant on the whole suite. A language that can choose among its tests overrides that."""

    may_miss_tests = False
    """Whether `covering` only guesses."""
    may_run_a_stale_build = True
    """Whether a line can be measured as run, while the tests never read an edit of it."""

    def __init__(self, search: SearchContext, language: str) -> None:
        self.tree = search.context.snapshot.head
        self._search, self._language = search, language

    def covering(self, whole: BatchOfTests, path: str) -> Sequence[BatchOfTests]:
        """Return the parts of a suite that can run the file, the likeliest first; none if unknown."""
        return ()

    async def plan(self) -> MutationPlan:
        context, deadline = self._search.context, self._search.budget.deadline(_PLANNING_SHARE)
        if not any(suite_language_of(it.path) == self._language for it in context.snapshot.changes):
            return MutationPlan()
        sources = context.requirements.required(same_behaviour=False).sources
        paths = [it.path for it in sources if suite_language_of(it.path) == self._language]
        sites = [site for path in deadline.until(paths) for site in self._sites(path)]
        unread = left_for_lack_of_time(["the other changed lines"] if deadline.was_missed else [])
        if sites and not context.executor.may_run_proofs:
            return MutationPlan(
                not_reached=[f"{counted(len(sites), 'changed line')} ({NO_SANDBOX})", *unread]
            )
        suites = await self._suites() if sites else []
        self._search.random("mutation").shuffle(sites)
        covering = cache(lambda index, path: self._batches(suites[index][0], path))
        planned: list[PlannedMutant] = []
        left: list[tuple[Line, str]] = []
        for path, mutant, file in sites:
            ran, hidden = _suites_at(suites, path, mutant.line)
            whole = tuple(suites[index][0] for index in (*ran, *hidden))
            if not any(it.head.passes for it in whole):
                left.append(((path, mutant.line), NOT_RUN))
            elif sum(it.head.seconds for it in whole) > WHOLE_SUITE_SHARE * context.settings.budget:
                left.append(((path, mutant.line), _TOO_SLOW))
            else:
                planned.append(
                    PlannedMutant(
                        path,
                        mutant,
                        batches=tuple(it for index in (*ran, *hidden) for it in covering(index, path)),
                        suites=whole,
                        is_measured=bool(ran),
                        may_miss_tests=self.may_miss_tests,
                        trap=file.trap(mutant) if self.may_run_a_stale_build or not ran else None,
                    )
                )
        # Few mutants fit in the time, and nearly any test that runs a line notices its negation.
        planned.sort(key=lambda it: (it.mutant.operator is Operator.NEGATION, it.mutant.operator))
        return MutationPlan(planned, left, unread)

    def _sites(self, path: str) -> Iterator[tuple[str, Mutant, EditableFile]]:
        context, rules = self._search.context, rules_of(path)
        if rules and (change := context.snapshot.change_at(path)):
            # The changed lines also hold a neighbour of each removal, which the change did not write.
            written = {line for hunk in change.hunks for line in hunk.new_lines}
            file = EditableFile(outline_in(self.tree, path), rules)
            for mutant in file.mutants(written.intersection(context.executor.changed_lines[path])):
                yield path, mutant, file

    async def _suites(self) -> _Suites:
        context, found = self._search.context, []
        for check in project_checks(context.executor):
            head = await context.executor.test_head(check.suite)
            evidence = context.requirements.evidence_of_check(check, head, has_judged=False)
            found.append((BatchOfTests(check.suite, head), evidence))
        return found

    def _batches(self, whole: BatchOfTests, path: str) -> Sequence[BatchOfTests]:
        return (whole.head.seconds >= _QUICK_SUITE_SECONDS and self.covering(whole, path)) or [whole]


def _suites_at(suites: _Suites, path: str, line: int) -> tuple[list[int], list[int]]:
    """Return the places in the list of the suites that ran the line, and of those that may have."""
    ran = [
        index
        for index, (_, evidence) in enumerate(suites)
        if any(it.path == path and line in it.numbers for it in evidence.ran)
    ]
    return ran, [
        index for index, (_, it) in enumerate(suites) if path in it.unmeasurable and index not in ran
    ]

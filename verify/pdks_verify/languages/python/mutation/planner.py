"""Plan the mutants of Python, each with the tests that were recorded running its line."""

from collections.abc import Iterable, Iterator

from pdks_core.text import counted
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.execution.budget_reasons import NO_SANDBOX, OUT_OF_TIME, left_for_lack_of_time
from pdks_verify.languages.python.analysis.change import PythonChange
from pdks_verify.languages.python.analysis.modules import module_in
from pdks_verify.languages.python.analysis.recorded_coverage import Visit, python_suite
from pdks_verify.languages.python.analysis.target import Target
from pdks_verify.languages.python.analysis.targets import Targets
from pdks_verify.languages.python.mutation.mutants import PythonMutant, mutants_of
from pdks_verify.mutation.plan import NOT_RUN, BatchOfTests, Line, MutationPlan, PlannedMutant

_PLANNING_SHARE = 0.1
_FIRST_TESTS = 12


class PythonPlanner:
    """Chooses each mutant's tests by their recorded coverage."""

    def __init__(self, search: SearchContext) -> None:
        self._search = search

    async def plan(self) -> MutationPlan:
        search, context = self._search, self._search.context
        change = search.shared(PythonChange)
        suite = python_suite(context, change.targets)
        if suite is None:
            return MutationPlan()
        targets, deadline = change.targets, search.budget.deadline(_PLANNING_SHARE)
        sites = list(_sites(targets, deadline.until(targets.all)))
        unread = left_for_lack_of_time(["the other changed lines"] if deadline.was_missed else targets.unread)
        if not sites:
            return MutationPlan(not_reached=unread)
        coverage = await search.in_time(change.coverage()) if context.executor.may_run_proofs else None
        if coverage is None or not (coverage.complete or coverage.visits):
            why = "the tests could not be traced in time" if context.executor.may_run_proofs else NO_SANDBOX
            return MutationPlan(not_reached=[f"{counted(len(sites), 'changed line')} ({why})", *unread])
        whole = BatchOfTests(suite, await context.executor.test_head(suite))
        passed = {visit.test.id: visit for visit in coverage.visits if visit.test.id in whole.head.passes}
        by_line = _by_line(sorted(passed.values(), key=lambda visit: (visit.seconds, visit.test.id)))
        search.random("mutation").shuffle(sites)
        planned, left = [], []
        for path, mutant in sites:
            if visits := by_line.get((path, mutant.statement)):
                planned.append(_planned(path, mutant, whole, visits, may_miss_tests=not coverage.complete))
            else:
                left.append(((path, mutant.line), NOT_RUN if coverage.complete else OUT_OF_TIME))
        # The fewer tests run a line, the likelier a gap, and the cheaper the try.
        planned.sort(key=lambda it: (it.mutant.operator, it.tests_that_ran))
        return MutationPlan(planned, left, unread)


def _planned(
    path: str, mutant: PythonMutant, whole: BatchOfTests, visits: list[Visit], *, may_miss_tests: bool
) -> PlannedMutant:
    # Most mutants die by the first few tests, and a run does not stop at its first failure.
    groups = filter(None, (visits[:_FIRST_TESTS], visits[_FIRST_TESTS:]))
    batches = tuple(
        BatchOfTests(
            whole.suite, whole.head, tuple(it.test for it in group), seconds=sum(it.seconds for it in group)
        )
        for group in groups
    )
    return PlannedMutant(path, mutant, batches, (whole,), len(visits), may_miss_tests=may_miss_tests)


def _sites(targets: Targets, chosen: Iterable[Target]) -> Iterator[tuple[str, PythonMutant]]:
    snapshot = targets.snapshot
    written = {it.path: {line for hunk in it.hunks for line in hunk.new_lines} for it in snapshot.changes}
    for target in chosen:
        module, lines = module_in(snapshot.head, target.path), written.get(target.path, set())
        for definition in module.named(target.symbol):
            if definition.lines == target.lines and not lines.isdisjoint(target.lines):
                mutants = mutants_of(module.text, definition.node, lines)
                yield from ((module.path, it) for it in mutants if it.statement in target.edited)


def _by_line(visits: list[Visit]) -> dict[Line, list[Visit]]:
    found: dict[Line, list[Visit]] = {}
    for visit in visits:
        for path, lines in visit.lines.items():
            for line in lines:
                found.setdefault((path, line), []).append(visit)
    return found

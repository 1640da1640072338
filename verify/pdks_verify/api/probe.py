"""Probe: a public module, name or parameter that worked on base and is gone or changed on head."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pdks_core.text import counted, one_line, some_of
from pdks_verify.api.language import ApiLanguage, HasApi
from pdks_verify.api.severity import BreakSeverity, Weighed, weigh
from pdks_verify.cases import Case, TrialOutcome
from pdks_verify.claims import Claim, ProofFile
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.execution.budget_reasons import NO_SANDBOX, OUT_OF_TIME, left_for_lack_of_time
from pdks_verify.probe_result import ProbeResult
from pdks_verify.trial.run import try_claim
from pdks_verify.verdict import ProbeCoverage

NAME = "api"
_MOST_FINDINGS = 3
_MOST_TRIED = 6
_MOST_TRIED_IN_GROUP = 3
_MOST_LISTED = 100
_PLANNING_SHARE = 0.2
_RANKS = {BreakSeverity.PROMISED: 30, BreakSeverity.UNEXPLAINED: 30, BreakSeverity.ANNOUNCED: 40}
_MINOR_RANK = 55


@dataclass(frozen=True)
class _BreakGroup:
    """The breaks that have one severity and one cause, the most used name first."""

    language: ApiLanguage[Any]
    severity: BreakSeverity
    members: list[Weighed[Any]]


async def probe(search: SearchContext) -> ProbeResult:
    """Compare the public names of the changed modules, and prove the gravest breaks."""
    context = search.context
    made = (
        it.api(context.snapshot) for it in context.executor.environment.languages if isinstance(it, HasApi)
    )
    languages = [it for it in made if it and it.changed]
    if not languages:
        return ProbeResult()
    if not search.budget.left():
        return _result(
            "did not run", left_for_lack_of_time([name for it in languages for name in it.changed])
        )
    groups: list[_BreakGroup] = []
    left: list[str] = []
    for language in languages:
        weighed, unweighed = _read(search, language)
        groups += _by_cause(language, weighed)
        left += [*sorted({*language.changed} - {*language.compared}), *unweighed]
    prover = _Prover(search)
    cases = await prover.prove(sorted(groups, key=lambda it: it.severity))
    did = (
        f"compared the public names of {counted(sum(len(it.compared) for it in languages), 'changed module')}"
    )
    unread = [row for it in languages for row in it.unreadable()]
    return _result(did, [*unread, *prover.not_reached, *left_for_lack_of_time(left)], cases)


def _read(search: SearchContext, language: ApiLanguage[Any]) -> tuple[list[Weighed[Any]], list[str]]:
    """Return the breaks that are worth a finding, and the names of those that there was no time to weigh."""
    breaks = language.breaks(search.budget.deadline(_PLANNING_SHARE))
    facts = list(language.facts(breaks, search.budget.deadline(_PLANNING_SHARE))) if breaks else []
    weighed = (weigh(each, search.context.intent) for each in facts)
    return list(filter(None, weighed)), sorted({each.dotted for each in breaks[len(facts) :]})


def _result(did: str, not_reached: list[str], cases: Sequence[Case] = ()) -> ProbeResult:
    return ProbeResult(
        cases=cases, coverage=[ProbeCoverage(name=NAME, did=did, not_reached=tuple(not_reached))]
    )


def _by_cause(language: ApiLanguage[Any], weighed: list[Weighed[Any]]) -> list[_BreakGroup]:
    """Group the breaks. Those that block nothing and ask nothing share a group for each severity."""
    groups: dict[tuple[BreakSeverity, Hashable], list[Weighed[Any]]] = {}
    for each in sorted(weighed, key=lambda it: (it.severity, not it.found.is_certain, -it.facts.uses)):
        cause = language.cause(each.found) if each.severity <= BreakSeverity.UNEXPLAINED else None
        groups.setdefault((each.severity, cause), []).append(each)
    return [_BreakGroup(language, severity, members) for (severity, _), members in groups.items()]


class _Prover:
    def __init__(self, search: SearchContext) -> None:
        self._search, self._context = search, search.context
        self._tried = 0
        self.not_reached: list[str] = []

    async def prove(self, groups: list[_BreakGroup]) -> list[Case]:
        cases: list[Case] = []
        for group in filter(None, map(self._provable, groups)):
            if len(cases) == _MOST_FINDINGS:
                self._leave(group.members, f"only {_MOST_FINDINGS} findings are shown")
            elif group.severity is BreakSeverity.PROMISED:
                # It would block, and the clock must not decide the verdict.
                cases += await self._prove_one(group)
            elif (found := await self._search.in_time(self._prove_one(group))) is None:
                self._leave(group.members, OUT_OF_TIME)
            else:
                cases += found
        return cases

    def _provable(self, group: _BreakGroup) -> _BreakGroup | None:
        """Return the group without the breaks that no test can show here, or None if that is all of them."""
        by_obstacle: dict[str | None, list[Weighed[Any]]] = {}
        may_run = self._context.executor.may_run_proofs
        for each in group.members:
            obstacle = group.language.obstacle(self._context, each.found) if may_run else NO_SANDBOX
            by_obstacle.setdefault(obstacle, []).append(each)
        for obstacle, members in by_obstacle.items():
            if obstacle:
                self._leave(members, obstacle)
        return replace(group, members=by_obstacle[None]) if None in by_obstacle else None

    async def _prove_one(self, group: _BreakGroup) -> list[Case]:
        language, members = group.language, group.members
        for index, candidate in enumerate(members):
            if index == _MOST_TRIED_IN_GROUP or self._tried == _MOST_TRIED:
                self._leave(members[index:], "too many to try")
                break
            self._tried += 1
            others = [each for each in members[index + 1 :] if each.found.is_certain]
            shown, why = None, "no test could show it"
            async for proof in language.proofs(self._context, candidate.found):
                claim = _claim(language, candidate, others, proof)
                # Whether a name exists is no matter of chance, so only a block is worth the repeats.
                is_steady = candidate.severity is not BreakSeverity.PROMISED
                case = await try_claim(self._context, claim, NAME, by_probe=True, is_steady=is_steady)
                shown, differs = case.trial.proof, case.trial.showing is TrialOutcome.DIFFERENCE
                if differs and shown and language.is_shown_by(shown.failure, candidate.found):
                    return [_judged(case, candidate)]
                if case.trial.showing is TrialOutcome.VOID:
                    why = f"its test could not run: {one_line(case.trial.reason, 300)}"
            if not (shown and shown.head == "passed"):
                self._leave([candidate], why)
        return []

    def _leave(self, members: list[Weighed[Any]], why: str) -> None:
        self.not_reached.append(f"{some_of([each.found.dotted for each in members])} ({why})")


def _judged(case: Case, candidate: Weighed[Any]) -> Case:
    """Give the case the oracle and the rank that its weighing found.

    The trial cannot tell whose name a quote means, or whether it was public. `weigh` can.
    """
    is_promised = candidate.severity is BreakSeverity.PROMISED
    trial = replace(
        case.trial,
        oracle=candidate.why if is_promised else "",
        caveat="" if is_promised else candidate.why,
        reservation="",
    )
    is_expected = candidate.severity in (BreakSeverity.ANNOUNCED, BreakSeverity.DEPRECATED)
    rank = _RANKS.get(candidate.severity, _MINOR_RANK)
    return replace(case, trial=trial, rank=rank, expected=is_expected)


def _claim(
    language: ApiLanguage[Any], candidate: Weighed[Any], others: list[Weighed[Any]], proof: ProofFile
) -> Claim:
    title, use = language.was_and_now(candidate.found), candidate.facts.use_left
    if use:
        title += f", but {use.where} still uses it"
    if others:
        title += f"; likewise {some_of([each.found.dotted for each in others])}"
    listed = [language.was_and_now(each.found) for each in others[:_MOST_LISTED]]
    path, line = language.spot(candidate.found)
    return Claim(
        title=one_line(title, 400),
        path=path,
        line=line,
        severity="medium" if candidate.severity in _RANKS else "low",
        explanation="\n".join(["Also, by reading the source:", *listed]) if listed else "",
        proof=proof,
        contract=use.quote if use and candidate.severity is BreakSeverity.PROMISED else None,
    )

"""The proposers and adversaries of one run, working side by side under one limit."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pdks_core.text import counted
from pdks_verify.agents.agent import Agent
from pdks_verify.agents.briefs import may_show
from pdks_verify.agents.command import CommandReviewer
from pdks_verify.agents.model import Model, TokenBudget, UnitError
from pdks_verify.agents.model_view import ModelView
from pdks_verify.agents.prompts import Prompts
from pdks_verify.agents.reviewer import Reviewer, ReviewerAnswer, Unit
from pdks_verify.cases import Case, TrialOutcome
from pdks_verify.claims import Claim
from pdks_verify.context import RunContext
from pdks_verify.reconcile.dismissals import dismissed_groups
from pdks_verify.reconcile.merging import Group, merge
from pdks_verify.reconcile.run_result import Failure, Role, RuledCase
from pdks_verify.settings import ReviewerSettings
from pdks_verify.trial.rulings import weigh
from pdks_verify.trial.run import try_claim
from pdks_verify.verdict import WeighedRuling

_CLAIMS_PER_CALL = 8
_MOST_ROUNDS = 4


class ReviewerPool:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self.material = ModelView(context)
        self.models: dict[str, Model] = {}
        self.rulings: dict[str, list[WeighedRuling]] = {}
        self.read: set[str] = set()
        self.unread: set[str] = set()
        self.units: Counter[tuple[Role, str]] = Counter()
        self.failures: list[Failure] = []
        self._budget = TokenBudget(context.settings.token_budget)
        self._slots = asyncio.Semaphore(context.settings.concurrency)
        self._silent: dict[str, set[str]] = {}
        self._challenged: set[str] = set()
        self.proposers = [self._reviewer(each) for each in context.settings.proposers]
        self.adversaries = [self._reviewer(each) for each in context.settings.adversaries]
        self._agents = [reviewer for reviewer in self.proposers if isinstance(reviewer, Agent)]
        self._seekers: Sequence[Reviewer] = self.adversaries or self._agents[-1:]

    @cached_property
    def prompts(self) -> Prompts:
        return Prompts(self._context.rulebook, self._context.settings.prompts)

    async def propose(self) -> list[Case]:
        return await self._collect(
            "proposer", [(each, unit) for each in self.proposers for unit in each.propose()]
        )

    async def oppose(self, cases: list[Case]) -> list[Case]:
        """Rule on the cases, look for what was missed, and rule on that too. Returns the added cases."""
        known = merge(cases, self.rulings)
        searches = [(each, unit) for each in self._seekers for unit in each.look_for_missed(known)]
        missed, aside = await asyncio.gather(self._collect("adversary", searches), self._challenge(cases))
        added = missed + aside
        # When a group's lead is knocked down, the next in line takes its place and has not been heard yet.
        for _ in range(_MOST_ROUNDS):
            added += await self._challenge(cases + added)
        return added

    async def close(self) -> None:
        self.material.public_copy.cancel()
        for model in self.models.values():
            await model.close()

    def hearing_of(self, case: Case, *, was_missed: bool) -> RuledCase:
        rulings = tuple(self.rulings[case.key]) if case.key in self.rulings else None
        return RuledCase(case, rulings, tuple(sorted(self._silent.get(case.key, ()))), was_missed)

    @cached_property
    def _own_parts(self) -> set[str]:
        units = (
            *(unit for each in self.proposers for unit in each.propose()),
            *(unit for each in self._seekers for unit in each.look_for_missed([])),
        )
        return self._context.shard.share(Counter(unit.part for unit in units))

    def _reviewer(self, settings: ReviewerSettings) -> Reviewer:
        if settings.model is None:
            return CommandReviewer(self._context, self.material, settings)
        key = settings.model_dump_json()
        if key not in self.models:
            self.models[key] = Model(self._context, settings, self._budget)
        return Agent(self._context, self.material, self.prompts, self.models[key])

    def _opponents(self, group: Group) -> Sequence[Reviewer]:
        """With none configured, the proposers' own models serve: another family if there is one."""
        if self.adversaries or not self._agents:
            return self.adversaries
        author = next(
            (agent.model.name for agent in self._agents if group.lead.by.startswith(f"{agent.name}/")), None
        )
        if author is None:
            return self._agents[:1]
        return [
            min(
                self._agents,
                key=lambda it: (it.model.name.family == author.family, it.model.name == author),
            )
        ]

    async def _challenge(self, cases: list[Case]) -> list[Case]:
        groups = merge(cases, self.rulings)
        dismissed = dismissed_groups(groups, self._context.dismissals)
        assigned: dict[Reviewer, list[Group]] = {}
        for group in groups:
            settled = group.id in dismissed or group.lead.trial.showing is TrialOutcome.MISPLACED
            if not settled and group.lead.key not in self._challenged:
                self._challenged.add(group.lead.key)
                for opponent in self._opponents(group):
                    if may_show(group.lead, self.material) or not opponent.is_external:
                        assigned.setdefault(opponent, []).append(group)
        hearings = (
            self._hear(opponent, waiting[start : start + _CLAIMS_PER_CALL])
            for opponent, waiting in assigned.items()
            for start in range(0, len(waiting), _CLAIMS_PER_CALL)
        )
        return [case for found in await asyncio.gather(*hearings) for case in found]

    async def _hear(self, opponent: Reviewer, groups: list[Group]) -> list[Case]:
        context, unit = self._context, opponent.challenge(groups)
        said = await self._run("adversary", opponent, unit)
        if said is None:
            return []
        for group in groups:
            given = (ruling for ruling in said.rulings if ruling.finding.strip() == group.id)
            weighed = [
                weigh(context.snapshot, context.intent.text, group.lead, it, opponent.name) for it in given
            ]
            self.rulings.setdefault(group.lead.key, []).extend(dict.fromkeys(weighed))
            if not weighed:
                self._silent.setdefault(group.lead.key, set()).add(opponent.name)
        return await self._try(opponent, unit, said)

    async def _collect(self, role: Role, units: list[tuple[Reviewer, Unit]]) -> list[Case]:
        async def cases_of(reviewer: Reviewer, unit: Unit) -> list[Case]:
            said = await self._run(role, reviewer, unit)
            (self.unread if said is None else self.read).update(unit.reads)
            return await self._try(reviewer, unit, said) if said else []

        own = [pair for pair in units if self._context.shard.of == 1 or pair[1].part in self._own_parts]
        return [case for found in await asyncio.gather(*(cases_of(*pair) for pair in own)) for case in found]

    async def _run(self, role: Role, reviewer: Reviewer, unit: Unit) -> ReviewerAnswer | None:
        self.units[role, reviewer.name] += 1
        async with self._slots:
            try:
                with self._context.progress.working(f"{role.title()} {reviewer.name} {unit.label}".strip()):
                    return await unit.run()
            except UnitError as error:
                self.failures.append(Failure(role, reviewer.name, unit.label, str(error)))
                return None

    async def _try(self, reviewer: Reviewer, unit: Unit, said: ReviewerAnswer) -> list[Case]:
        async def case_of(claim: Claim) -> Case:
            if not isinstance(reviewer, Agent):
                return await try_claim(self._context, claim, unit.by)
            case = await try_claim(self._context, self.material.without_guesses(claim), unit.by)
            # The output is stored and published, and a model's proof may have printed a secret in any form.
            copy = self.material.public_copy
            return replace(case, trial=await copy.trial_of(case)) if copy.has_secrets else case

        if not said.claims:
            return []
        with self._context.progress.working(f"Trying {counted(len(said.claims), 'claim')} of {unit.by}"):
            cases = await asyncio.gather(*map(case_of, said.claims))
        return [replace(case, precedent=_cited(said, case.claim.explanation)) for case in cases]


def _cited(said: ReviewerAnswer, text: str) -> tuple[str, ...]:
    """By a whole id: `adr/1` is not cited by `adr/10`."""
    return tuple(sorted(it for it in said.records_seen if re.search(rf"(?<!\w){re.escape(it)}(?!\w)", text)))

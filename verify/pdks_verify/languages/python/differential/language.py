"""Python, as the differential search needs it."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from random import Random

from pdks_verify.claims import ProofFile, Quote
from pdks_verify.differential.difference import Difference
from pdks_verify.differential.language import SearchLanguage
from pdks_verify.differential.script import ChangedSymbol, Pair, Realism, Script, ScriptRun, Side, Spot
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.languages.python.analysis.change import PythonChange
from pdks_verify.languages.python.analysis.modules import module_in
from pdks_verify.languages.python.analysis.target import Target
from pdks_verify.languages.python.commands import Framework, script_command
from pdks_verify.languages.python.differential import excerpts, seeds, simplifying
from pdks_verify.languages.python.differential.boundaries import boundaries_of
from pdks_verify.languages.python.differential.catalogue import Catalogue
from pdks_verify.languages.python.differential.dialect import DIALECT
from pdks_verify.languages.python.differential.examples import DoctestExample, examples_of
from pdks_verify.languages.python.differential.internals import Internals
from pdks_verify.languages.python.differential.invention import Inventor
from pdks_verify.languages.python.differential.known_inputs import KnownInputs
from pdks_verify.languages.python.differential.literals import KnownLiterals
from pdks_verify.languages.python.differential.neighbours import Neighbours
from pdks_verify.languages.python.differential.oracles import promise_for
from pdks_verify.languages.python.differential.phrasing import expression_of
from pdks_verify.languages.python.differential.proofs import Writer
from pdks_verify.languages.python.differential.round_trips import RoundTrips
from pdks_verify.languages.python.differential.steps import read_step, read_steps
from pdks_verify.languages.python.differential.variation import Variation
from pdks_verify.languages.python.proof_commands import command_for
from pdks_verify.runners.runner import Invocation

_LARGEST_SCRIPT = 6000
_SEEDING_SHARE = 0.3
_MOST_AT_BOUNDARIES = 48


class PythonSearch(SearchLanguage):
    """Makes scripts from the project's tests, examples and signatures, and varies their values."""

    dialect = DIALECT

    def __init__(self, search: SearchContext) -> None:
        self._search = search
        self._targets = search.shared(PythonChange).targets
        self._snapshot = search.context.snapshot
        self._environment = search.context.executor.environment
        self.unread = self._targets.unread
        self.has_all_seeds = False
        intent = search.context.intent
        self._is_word_by_type = bool(intent.same_behaviour) and not intent.is_by_flag

    @cached_property
    def changed_symbols(self) -> list[ChangedSymbol]:
        return [self._changed_symbol(target) for target in self._targets.all]

    def worker(self, side: Side, hash_seed: int = 0) -> Invocation:
        near = {
            changed.symbol.partition(".")[0]: changed.near for changed in self.changed_symbols if changed.near
        }
        plan = json.dumps({"marks": self._targets.marks(side), "near": near})
        command = script_command(self._environment.checkout, self._targets.project.folder, "pdks_worker")
        return Invocation(command, {"PYTHONHASHSEED": str(hash_seed)}, {"plan.json": plan})

    async def seeds(self) -> list[Script]:
        coverage = await self._search.shared(PythonChange).coverage()
        inventor = Inventor(self._catalogue, self._literals, self._search.random("seeds"))
        deadline = self._search.budget.deadline(_SEEDING_SHARE)
        found = seeds.gather(self._targets, coverage, self._examples, inventor, deadline)
        scripts = dict.fromkeys(it for script in found for it in self._tidied(script, [script.steps], 20))
        self.has_all_seeds = not (deadline.was_missed or coverage.is_disturbed)
        return self._remembered(scripts)

    def excerpts(self, pair: Pair) -> Iterable[Script]:
        return self._remembered(self._tidied(pair.script, excerpts.excerpts(pair)))

    def vary(self, pair: Pair, changed: ChangedSymbol, random: Random) -> Script | None:
        if random.random() < 0.04:
            return random.choice([*self.round_trips(pair)] or [None])
        inventor, script = Inventor(self._catalogue, self._literals, random), pair.script
        for _ in range(random.choice((1, 1, 1, 2, 2, 3))):
            # What the first run showed is about other steps once their number has changed.
            known = pair if len(script.steps) == len(pair.script.steps) else _NOTHING_KNOWN
            edited = Variation(
                inventor, self._targets.entries, Pair(script, known.base, known.head), changed
            ).make()
            if edited and all(map(read_step, edited[0])):
                script = next(self._tidied(script.varied((), edited[1]), [edited[0]]), script)
        return script

    def neighbours(self, pair: Pair, changed: ChangedSymbol) -> Iterable[Script]:
        inventor = Inventor(self._catalogue, self._literals, self._search.random("neighbours"))
        drafts = Neighbours(inventor, self._targets.entries, read_steps(pair.script.steps)).all()
        return (
            script
            for steps, realism in drafts
            if all(map(read_step, steps))
            for script in self._tidied(pair.script.varied((), realism), [steps])
        )

    def round_trips(self, pair: Pair) -> Iterable[Script]:
        trips = self._round_trips.of(pair)
        return (
            it for steps, realism in trips for it in self._tidied(pair.script.varied((), realism), [steps])
        )

    def is_covered(self, script: Script) -> bool:
        if not self._is_word_by_type:
            return True
        return script.realism <= Realism.ALIKE and self._known_inputs.covers(script.steps)

    def at_boundaries(self, script: Script) -> Iterable[Script]:
        drafts = self._known_inputs.at_boundaries(script.steps) if self._is_word_by_type else ()
        return self._tidied(script.varied(()), islice(drafts, _MOST_AT_BOUNDARIES))

    def joined(self, first: Script, second: Script) -> Iterable[Script]:
        return self._tidied(
            second.varied((), max(first.realism, Realism.ALIKE)), [first.steps + second.steps]
        )

    def simpler(self, difference: Difference) -> Iterable[Script]:
        script = difference.pair.script
        smaller = (
            steps
            for steps in simplifying.simpler(script.steps, difference.index)
            if all(map(read_step, steps))
        )
        return self._tidied(script.varied((), script.realism), smaller)

    def promise(self, difference: Difference) -> Quote | None:
        return promise_for(difference, self._examples, self._targets.entries)

    def doubt(self, difference: Difference) -> str:
        return Internals(self._targets, self._catalogue).doubt(difference)

    def expression(self, difference: Difference) -> str:
        return expression_of(difference)

    def proof(self, difference: Difference, symbol: str) -> ProofFile:
        project = self._targets.project
        name = (
            "_".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", symbol).lower())) or "code"
        )
        folder = project.test_folder(next((it.path for it in self._targets.all if it.symbol == symbol), ""))
        paths = (f"{folder}test_{name}_as_before{number or ''}.py" for number in range(1000))
        path = next(it for it in paths if it not in self._snapshot.head and it not in self._snapshot.base)
        command = command_for(self._environment.checkout, self._environment.check_commands, path)
        writer = Writer(self._catalogue, has_pytest=command.framework is Framework.PYTEST)
        return ProofFile(path=path, content=writer.write(difference, f"{name}_behaves_as_before"))

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self._targets.library)

    @cached_property
    def _round_trips(self) -> RoundTrips:
        return RoundTrips(self._catalogue, self._targets)

    @cached_property
    def _examples(self) -> list[DoctestExample]:
        return list(examples_of(self._targets, self._catalogue))

    @cached_property
    def _literals(self) -> KnownLiterals:
        literals = KnownLiterals(self._catalogue)
        literals.learn_change(self._targets)
        return literals

    @cached_property
    def _known_inputs(self) -> KnownInputs:
        return KnownInputs(boundaries_of(self._targets), self._catalogue)

    def _remembered(self, scripts: Iterable[Script]) -> list[Script]:
        found = list(scripts)
        for script in found if self._is_word_by_type else ():
            if script.realism is Realism.REAL:
                self._known_inputs.learn(script.steps)
        return found

    def _tidied(self, like: Script, drafts: Iterable[Iterable[str]], room: int = 1) -> Iterator[Script]:
        shared = map(self._targets.moves.for_both_sides, drafts)
        scripts = (like.with_steps(self._catalogue.tidy(steps)) for steps in shared)
        return (script for script in scripts if script.steps and script.size < room * _LARGEST_SCRIPT)

    def _changed_symbol(self, target: Target) -> ChangedSymbol:
        path, old_path = target.path, self._targets.origin(target).path
        owner = module_in(self._snapshot.head, path).classes.get(target.owner)
        near = (path, owner.lineno) if owner else None
        if near and not target.lines:
            only = frozenset([near])
            return ChangedSymbol(target.symbol, (path, target.line), only, only, near=near, is_at_place=True)
        return ChangedSymbol(
            target.symbol,
            target.cause or (path, target.line),
            _spots(path, target.lines),
            _spots(path, target.edited),
            _spots(old_path, target.old_lines),
            _spots(old_path, target.old_edited),
            near,
            target.is_new,
            is_at_place=target.cause is not None,
        )


_NOTHING_KNOWN = Pair(Script(()), ScriptRun(), ScriptRun())


def _spots(path: str, lines: Iterable[int]) -> frozenset[Spot]:
    return frozenset((path, line) for line in lines)

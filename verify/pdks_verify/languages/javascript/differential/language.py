"""JavaScript and TypeScript, as the differential search needs them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import count, islice, starmap
from random import Random

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.claims import ProofFile
from pdks_verify.differential.difference import Difference
from pdks_verify.differential.language import SearchLanguage
from pdks_verify.differential.schedule import seconds_for_one_file
from pdks_verify.differential.script import ChangedSymbol, Pair, Realism, Script, Side
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.execution.checks import project_checks
from pdks_verify.languages.javascript.differential import follow_ups, seeds, simplifying
from pdks_verify.languages.javascript.differential.boundaries import Boundaries, boundaries_of
from pdks_verify.languages.javascript.differential.change import ScriptChange
from pdks_verify.languages.javascript.differential.changed_functions import ChangedFunction
from pdks_verify.languages.javascript.differential.declared_types import DeclaredTypes
from pdks_verify.languages.javascript.differential.dialect import DIALECT
from pdks_verify.languages.javascript.differential.invention import Inventor
from pdks_verify.languages.javascript.differential.known_values import CodeValues, InputValues
from pdks_verify.languages.javascript.differential.neighbours import Neighbours
from pdks_verify.languages.javascript.differential.proofs import ProofStyle, subject_of
from pdks_verify.languages.javascript.differential.source_functions import constants_in, functions_in
from pdks_verify.languages.javascript.differential.steps import PAUSE, read_step, read_steps, with_imports
from pdks_verify.languages.javascript.differential.syntax import callee_of
from pdks_verify.languages.javascript.differential.text_edits import shortest_with_a_word
from pdks_verify.languages.javascript.differential.typed_calls import typed_calls
from pdks_verify.languages.javascript.differential.value_types import ValueTypes
from pdks_verify.languages.javascript.differential.variation import Variation
from pdks_verify.languages.javascript.differential.worker import worker_for
from pdks_verify.runners.runner import Invocation

_LARGEST_SCRIPT = 6000
_WEIGHT_OF_A_HIT = 3
_MOST_NEIGHBOURS, _MOST_AT_BOUNDARIES = 120, 60
_MOST_OWN_READ, _MOST_IMPORTS_READ = 40, 8


class JavaScriptSearch(SearchLanguage):
    """Makes scripts from the project's tests and declared types, and varies their values."""

    dialect = DIALECT
    is_slow_to_load = True

    def __init__(self, search: SearchContext) -> None:
        self._search, self._snapshot = search, search.context.snapshot
        self._change = ScriptChange(self._snapshot, with_moves=search.context.intent.is_by_flag)
        self._checks = search.context.executor.environment.check_commands
        self._inputs = InputValues()
        self._imports: dict[str, str] = {}
        self._covered: list[tuple[str, ...]] = []
        """The scripts of tests, and those with one value moved to a boundary of the code."""
        self._code_values = cache(self._read_code_values)
        self._boundaries = cache(self._read_boundaries)
        self._constants_in, self._functions_in = cache(constants_in), cache(functions_in)
        self._misuses = cache(self._count_misuses)
        self.unread = self._change.unread
        self.has_all_seeds = False
        intent = search.context.intent
        self._is_word_by_type = bool(intent.same_behaviour) and not intent.is_by_flag

    @cached_property
    def changed_symbols(self) -> list[ChangedSymbol]:
        return [it.symbol for it in self._change.functions]

    def worker(self, side: Side, hash_seed: int = 0) -> Invocation:
        return worker_for(self._change, side, hash_seed, self._checks)

    async def seeds(self) -> list[Script]:
        change, random = self._change, self._search.random("seeds")
        lifted, self.has_all_seeds = await seeds.gather(self._search, change)
        lifted = [it.varied(it.steps, Realism.ODD) if self._is_ruled_out(it.steps) else it for it in lifted]
        self._covered = [it.steps for it in lifted if it.realism is Realism.REAL]
        made = [
            script
            for it in change.functions
            for script in typed_calls(change, it, self._types, self._inventor(it.symbol, random))
        ]
        tables = (table for it in self.changed_symbols for table in self._code_values(it).tables)
        return list(dict.fromkeys([*shortest_with_a_word(lifted, tables), *lifted, *made]))

    def excerpts(self, pair: Pair) -> Iterable[Script]:
        script = pair.script
        if script.realism is Realism.REAL:
            self._inputs.learn_texts(_texts_in(script.steps))
            self._inputs.learn_building_calls(script.steps)
            self._imports |= {
                name: it.source for it in read_steps(script.steps) if it.module for name in it.binds
            }
        if script.realism is Realism.REAL and (pair.head.hits or len(self._inputs.strings) < 100):
            self._inputs.learn(script.steps)
        return [script]

    def vary(self, pair: Pair, changed: ChangedSymbol, random: Random) -> Script | None:
        inventor, script = self._inventor(changed, random), pair.script
        hits = {
            step: not changed.spots.isdisjoint(it.hits)
            for step, it in zip(script.steps, pair.head.seen, strict=False)
        }
        for _ in range(random.choice((1, 1, 1, 2, 2, 3))):
            weights = [_WEIGHT_OF_A_HIT if hits.get(it, True) else 1 for it in script.steps]
            if draft := Variation(inventor, self._value_types, script.steps, weights).make():
                script = next(self._tidied(script, [draft[0]], draft[1]), script)
        return script

    def round_trips(self, pair: Pair) -> Iterable[Script]:
        return self._tidied(
            pair.script, filter(None, [follow_ups.with_named_argument(pair.script.steps)]), Realism.REAL
        )

    def neighbours(self, pair: Pair, changed: ChangedSymbol) -> Iterable[Script]:
        steps = follow_ups.with_counted_handlers(pair.script.steps) or pair.script.steps
        yield from self._tidied(pair.script, [steps], Realism.ALIKE)
        for draft, realism in islice(self._neighbours(steps, changed).all(), _MOST_NEIGHBOURS):
            yield from self._tidied(pair.script, [draft], realism)

    def at_boundaries(self, script: Script) -> Iterable[Script]:
        """Return the script at the code's boundaries, if the rest of it is a test's or has no other value."""
        has_one_value = sum(len(it.literals) for it in read_steps(script.steps)) == 1
        if not self._is_word_by_type or not (script.realism is Realism.REAL or has_one_value):
            return ()
        planned = (self._neighbours(script.steps, it) for it in self.changed_symbols)
        drafts = (draft for it in planned for draft, _ in it.at_boundaries())
        scripts = list(self._tidied(script, islice(drafts, _MOST_AT_BOUNDARIES), Realism.ALIKE))
        self._covered += (it.steps for it in scripts)
        return scripts

    def suggested(self, script: Script, changed: ChangedSymbol) -> Iterable[Script]:
        drafts = self._neighbours(script.steps, changed).suggested(self._code_values(changed).tables)
        return self._tidied(script, (it for it, _ in drafts), Realism.ALIKE)

    async def proof_seconds(self) -> float:
        executor = self._search.context.executor
        suites = (it.suite for it in project_checks(executor) if it.suite.runner.id == "node")
        reports = [await executor.test_head(it) for it in suites]
        sizes = ((it.seconds, len({test.file for test in it.tests})) for it in reports if it.tests)
        return min(starmap(seconds_for_one_file, sizes), default=0)

    def is_far_from(self, script: Script, own: Sequence[Difference]) -> bool:
        theirs = {word for it in own[:_MOST_OWN_READ] for word in _words_in(it.pair.script.steps)}
        mine = _words_in(script.steps)
        return (
            bool(theirs) and not script.is_own and theirs.isdisjoint(mine) and script.realism <= Realism.ALIKE
        )

    def is_covered(self, script: Script) -> bool:
        """Return whether the author's word covers it. A commit's type covers only some inputs."""
        if not self._is_word_by_type:
            return True
        return script.realism <= Realism.ALIKE and any(_is_part_of(script.steps, it) for it in self._covered)

    def simpler(self, difference: Difference) -> Iterable[Script]:
        script = difference.pair.script
        yield from self._tidied(
            script, simplifying.with_fewer_steps(script.steps, difference.index), Realism.REAL
        )
        if script.realism is not Realism.REAL:
            smaller = self._tidied(script, simplifying.with_smaller_values(script.steps), Realism.ALIKE)
            yield from (it for it in smaller if it.realism is script.realism)

    def expression(self, difference: Difference) -> str:
        """Return the subject, with the call that made it in place of its variable."""
        subject = subject_of(difference)
        before = [it for it in read_steps(difference.pair.script.steps[: difference.index]) if not it.module]
        step, last = read_step(subject), before[-1] if before else None
        if not (step and last):
            return subject
        uses = [it for it in step.of_type("identifier") if text_of(it) in last.binds]
        if last.value and last.calls and len(uses) == 1:
            return step.replacing(uses[0], text_of(last.value))
        return f"{subject} after {last.source}" if last.is_expression and last.calls else subject

    def proof(self, difference: Difference, symbol: str) -> ProofFile:
        head, base = self._snapshot.head, self._snapshot.base
        is_module = any(it.startswith("import ") for it in difference.pair.script.steps)
        style = ProofStyle.of(self._change.model, head, self._checks, is_module=is_module)
        paths = (style.path_for(symbol, number) for number in count())
        return style.write(difference, symbol, next(it for it in paths if it not in head and it not in base))

    @cached_property
    def _types(self) -> DeclaredTypes:
        earlier = DeclaredTypes(self._snapshot.base, self._change.old_sources)
        return DeclaredTypes(self._snapshot.head, self._change.sources, earlier)

    @cached_property
    def _value_types(self) -> ValueTypes:
        return ValueTypes(self._types, self._inputs)

    def _function_of(self, changed: ChangedSymbol) -> ChangedFunction:
        return next(it for it in self._change.functions if it.symbol == changed)

    def _with_its_imports(self, path: str) -> list[str]:
        return [path, *islice(self._change.modules.imports_of(path).values(), _MOST_IMPORTS_READ)]

    def _neighbours(self, steps: Sequence[str], changed: ChangedSymbol) -> Neighbours:
        pieces = self._code_values(changed).telling_strings
        return Neighbours(steps, self._value_types, self._boundaries(changed), pieces)

    def _read_boundaries(self, changed: ChangedSymbol) -> Boundaries:
        function, snapshot = self._function_of(changed), self._snapshot
        old = self._constants_in(snapshot.base, function.old.path) if function.old else {}
        paths = reversed(self._with_its_imports(function.new.path))
        new = {name: it for path in paths for name, it in self._constants_in(snapshot.head, path).items()}
        boundaries = boundaries_of(function, new, old)
        self._inputs.learn_texts(boundaries.strings)
        return boundaries

    def _inventor(self, changed: ChangedSymbol, random: Random) -> Inventor:
        return Inventor(self._code_values(changed), self._inputs, random)

    def _read_code_values(self, changed: ChangedSymbol) -> CodeValues:
        function = self._function_of(changed)
        files = [(self._snapshot.head, it) for it in self._with_its_imports(function.new.path)]
        neighbours: list[tuple[str, Node]] = []
        for tree, path in files + ([(self._snapshot.base, function.old.path)] if function.old else []):
            neighbours += self._constants_in(tree, path).items()
            neighbours += [(it.name, it.node) for it in self._functions_in(tree, path).values()]
        values = CodeValues(function, neighbours)
        self._inputs.learn_texts(values.strings)
        return values

    def _tidied(self, parent: Script, drafts: Iterable[Sequence[str]], realism: Realism) -> Iterator[Script]:
        """Yield the drafts with their imports, but none that defies the types more than its parent."""
        allowed, known = sum(map(self._misuses, parent.steps)), _texts_in(parent.steps)
        for given in drafts:
            draft = [*(it for it in given if it != PAUSE), *[PAUSE] * (PAUSE in parent.steps)]
            is_usual = all(map(self._inputs.is_usual, _texts_in(draft) - known))
            script = parent.varied(
                with_imports(draft, self._imports), realism if is_usual else Realism.UNUSUAL
            )
            if (
                script.steps
                and script.size < _LARGEST_SCRIPT
                and sum(map(self._misuses, script.steps)) <= allowed
            ):
                yield script

    def _count_misuses(self, source: str) -> int:
        step = read_step(source)
        return sum(map(self._types.rules_out, step.calls)) if step else 0

    def _is_ruled_out(self, sources: Sequence[str]) -> bool:
        """Return whether a test defies the types of an imported function. A method's name says too little."""
        steps = read_steps(sources)
        imported = {name for it in steps if it.module for name in it.binds}
        return any(
            text_of(callee_of(it)) in imported and self._types.rules_out(it)
            for step in steps
            for it in step.calls
        )


def _texts_in(sources: Sequence[str]) -> set[str]:
    return {text for step in read_steps(sources) for text in step.texts}


@lru_cache(maxsize=256)
def _words_in(sources: tuple[str, ...]) -> set[str]:
    return set(re.findall(r"\w{2,}", " ".join(_texts_in(sources))))


def _is_part_of(steps: Sequence[str], whole: Sequence[str]) -> bool:
    rest = iter(whole)
    return all(it in rest for it in steps)

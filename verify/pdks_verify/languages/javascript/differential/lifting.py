"""Lift statements out of a test file, each with the statements that it depends on."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tree_sitter import Node

from pdks_core.languages import lines_of, text_of
from pdks_verify.languages.javascript.differential.assertions import SEEN, WAIT, Assertions
from pdks_verify.languages.javascript.differential.steps import PAUSE, ScriptStep, read_step
from pdks_verify.languages.javascript.differential.syntax import (
    FUNCTIONS,
    field,
    names_bound_by,
    outermost,
    parts_of,
    pattern_names,
)

_DEFINES_TESTS = re.compile(r"(?<![\w.$])(t\.)?[xf]?(it|test|describe|suite|context|specify)(\.\w+)*\s*[(`<]")
_HOOK = re.compile(r"(t\.|test\.)?(before|after)(Each|All)?\s*\(")
_LOOPS = ("for_statement", "for_in_statement", "while_statement")
_ITERATES = re.compile(r"\.(forEach|map)\s*\(")
_OF_THE_RUNNER = re.compile(
    r"^this\.|\b(import\.meta|__dirname|__filename|require\(|import\(|(vi|jest|sinon)\.)"
)
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_STAND_INS = {SEEN: f"const {SEEN} = []", "done": "const done = () => {}"}
_MOST_STEPS = 40


class Role(Enum):
    """What a statement does in its test."""

    PREPARES = auto()
    OBSERVES = auto()
    RAISES = auto()
    UNLIFTABLE = auto()
    """It needs the runner or the file system. The values that it binds can only be recorded."""


@dataclass(frozen=True, eq=False)
class LiftedStatement:
    """A step, and the statement of the test that it comes from."""

    step: ScriptStep
    origin: Node
    role: Role


@dataclass(frozen=True)
class Excerpt:
    """Steps of one test. They may use names that only a run of the test can give values."""

    steps: tuple[str, ...]
    lines: frozenset[int]
    place: Node
    """The statement before which those names have their values."""


class Lifter:
    """Lifts one file's tests. `imported` are its imports, of which a script cannot use the `foreign`."""

    def __init__(self, assertions: Assertions, imported: Collection[str], foreign: Collection[str]) -> None:
        self._assertions, self._imported, self._foreign = assertions, set(imported), set(foreign)

    def excerpts(self, block: Node, outer: Sequence[LiftedStatement] = ()) -> Iterator[Excerpt]:
        own: list[LiftedStatement] = []
        hooks: list[LiftedStatement] = []
        inner: list[tuple[Node, int]] = []
        for node in _statements_of(block):
            if hook := _HOOK.match(text_of(node)):
                bodies = _bodies_in(node) if hook[2] == "before" else ()
                hooks += [it for body in bodies for each in _statements_of(body) for it in self._lifted(each)]
                continue
            is_frame = self._is_frame(node)
            if is_frame or _declared_function(node):
                inner += [(body, len(own)) for body in _bodies_in(node)]
            own += () if is_frame else self._lifted(node)
        hidden = _given_to(block).union(*(it.step.binds for it in own))
        outer = [it for it in outer if hidden.isdisjoint(it.step.binds | it.step.uses)]
        yield from self._of_block(outer, own)
        made = [it for it in own if it.role is Role.PREPARES][:_MOST_STEPS]
        asserts_in_a_loop = any(body.parent and body.parent.type in _LOOPS for body, _ in inner)
        if asserts_in_a_loop and any(it.step.calls for it in made):
            # Assertions in a loop see only its items, and not the calls that made them.
            yield self._excerpt([*outer, *(it for it in own if it.role is Role.UNLIFTABLE)], made, own)
        for body, count in inner:
            usable = (it for at, it in enumerate(own) if at < count or it.step.binds)
            preparing = [it for it in usable if it.role in (Role.PREPARES, Role.UNLIFTABLE)]
            yield from self.excerpts(body, [*outer, *preparing, *hooks])

    def _is_frame(self, node: Node) -> bool:
        """Return whether the statement only leads to tests or assertions, as a loop over a table does."""
        text = text_of(node)
        if _DEFINES_TESTS.search(text) and any(_bodies_in(node)):
            return True
        may_repeat = node.type in _LOOPS or _declared_function(node) or _ITERATES.search(text)
        return bool(may_repeat) and self._assertions.subjects(node) is None and self._assertions.are_in(node)

    def _lifted(self, node: Node) -> Iterator[LiftedStatement]:
        subjects, role = self._assertions.subjects(node), Role.PREPARES
        if subjects is not None:
            role = Role.RAISES if self._assertions.expects_an_error(node) else Role.OBSERVES
        elif node.type in _DECLARATIONS:
            subjects = [f"{text_of(node.children[0])} {self._assertions.code(it)}" for it in parts_of(node)]
        else:
            subjects = [re.sub(r"^return\b\s*", "", self._assertions.code(node))]
        for step in filter(None, map(read_step, subjects)):
            if step.node.type != "import_statement" and step.binds.isdisjoint(self._imported):
                is_foreign = step.uses & self._foreign or _OF_THE_RUNNER.search(step.source)
                yield LiftedStatement(step, node, Role.UNLIFTABLE if is_foreign else role)

    def _of_block(self, outer: list[LiftedStatement], own: list[LiftedStatement]) -> Iterator[Excerpt]:
        """Yield each assertion's subject with what prepares it, and then the whole test."""
        declared, shown = {name for it in own for name in it.step.binds}, set[frozenset[str]]()
        for at, last in enumerate(own):
            # Variables are compared whole after the last step, so one look at a result is enough.
            is_a_look = last.role is Role.OBSERVES and not last.step.calls and last.step.uses <= declared
            if is_a_look and frozenset(last.step.uses) in shown:
                continue
            shown |= {frozenset(last.step.uses)} if is_a_look else set()
            if last.role in (Role.OBSERVES, Role.RAISES):
                before = (it for it in own[:at] if it.role is not Role.OBSERVES or it.step.binds)
                kept = [it for it in before if it.role is not Role.RAISES or it.origin == last.origin]
                yield self._excerpt([*outer, *kept], [last], own)
        only_shows = [it for it in own if it.role is Role.OBSERVES and not it.step.calls]
        whole = [it for it in own if it.role in (Role.PREPARES, Role.OBSERVES) and it not in only_shows]
        looks = [it for it in whole if it.role is Role.OBSERVES]
        shares_state = len(looks) > 1 and any(it.step.uses - self._imported for it in looks)
        if any(it.step.is_expression for it in whole) and (shares_state or not (looks or only_shows)):
            unliftable = [it for it in own if it.role is Role.UNLIFTABLE]
            yield self._excerpt([*outer, *unliftable], whole[:_MOST_STEPS], own)

    def _excerpt(
        self, before: list[LiftedStatement], last: list[LiftedStatement], own: list[LiftedStatement]
    ) -> Excerpt:
        needed = self._needed(before, last)
        chosen = [it for it in (*needed, *last) if it.role is not Role.UNLIFTABLE]
        unbound = {name for it in chosen for name in it.step.uses}.difference(
            *(it.step.binds for it in chosen)
        )
        steps = [code for name, code in _STAND_INS.items() if name in unbound]
        steps += [it.step.source for it in chosen] + [PAUSE] * ("done" in unbound)
        recorded = [it.origin.end_byte for it in needed if it.role is Role.UNLIFTABLE and it in own]
        places = (
            it.origin for it in chosen if it in own and it.origin.start_byte >= max(recorded, default=0)
        )
        lines = frozenset(line for it in chosen for line in lines_of(it.origin))
        return Excerpt(tuple(steps), lines, next(places, last[-1].origin))

    def _needed(self, before: list[LiftedStatement], last: list[LiftedStatement]) -> list[LiftedStatement]:
        """Return the statements that make or may alter what the last ones use, or that set up an import."""
        names = {name for it in last for name in it.step.uses} - self._imported
        variables = {name for it in before for name in it.step.binds}
        chosen: set[LiftedStatement] = set()

        def matters(it: LiftedStatement) -> bool:
            if it.step.binds & names or it.role is Role.UNLIFTABLE:
                return bool(it.step.binds & names)
            may_alter = (
                it.step.is_expression or not it.step.binds or (it.origin.parent == last[0].origin.parent)
            )
            sets_up = it.step.is_expression and bool(it.step.uses) and it.step.uses <= self._imported
            return (
                sets_up
                or it.step.source.startswith(WAIT)
                or (
                    may_alter
                    and bool(it.step.uses & names & variables)
                    and bool(it.step.calls or not it.step.binds)
                )
            )

        while fresh := [it for it in before if it not in chosen and matters(it)]:
            chosen.update(fresh)
            names.update(*(it.step.uses - self._imported for it in fresh if it.role is not Role.UNLIFTABLE))
        return [it for it in before if it in chosen]


def asserting_helpers(root: Node) -> set[str]:
    """Return the names of the file's functions that assert."""
    plain, found = Assertions(), set()
    pending = [root]
    while pending:
        node = pending.pop()
        function = _declared_function(node)
        if function and not _DEFINES_TESTS.search(text_of(node)):
            declared = parts_of(node)[0] if node.type in _DECLARATIONS else node
            found |= names_bound_by(declared) if plain.are_in(function) else set()
        else:
            pending += node.named_children
    return found


def _statements_of(block: Node) -> list[Node]:
    statements = parts_of(block) if block.type in ("program", "statement_block") else [block]
    return [field(it, "declaration") or it for it in statements]


def _declared_function(node: Node) -> Node | None:
    value = field(parts_of(node)[0], "value") if node.type in _DECLARATIONS and parts_of(node) else node
    is_declared = node.type in (*_DECLARATIONS, "function_declaration")
    return value if is_declared and value and value.type in FUNCTIONS else None


def _bodies_in(statement: Node) -> Iterator[Node]:
    for node in outermost(statement, lambda it: it.type in (*FUNCTIONS, *_LOOPS, "statement_block")):
        yield field(node, "body") or node


def _given_to(block: Node) -> set[str]:
    """Return the parameters or the loop's variables."""
    owner = block.parent
    if owner is None:
        return set()
    started = parts_of(field(owner, "initializer")) if owner.type == "for_statement" else []
    given = field(owner, "parameters") or field(owner, "parameter") or field(owner, "left")
    return pattern_names(given).union(*map(names_bound_by, started))

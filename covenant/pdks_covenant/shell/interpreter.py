"""Follow a script's control flow along every way that it may go."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.expansion import Expander
from pdks_covenant.shell.recorder import EffectRecorder
from pdks_covenant.shell.redirects import Redirection
from pdks_covenant.shell.simple import run_simple
from pdks_covenant.shell.state import TERMINAL, Context, Stream, by_outcome, common_outcome, merged
from pdks_covenant.shell.syntax.script import ScriptReader
from pdks_covenant.shell.unknowns import UNKNOWN, as_typed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from pdks_covenant.shell.disk import Disk
    from pdks_covenant.shell.findings import Command
    from pdks_covenant.shell.state import State
    from pdks_covenant.shell.syntax.nodes import Node, WordPart

_FILTERS = ("awk", "cat", "cut", "grep", "head", "sed", "sort", "tail", "tee", "tr", "uniq", "wc")


class ShellInterpreter:
    """Runs a syntax tree without side effects, and records what it would do."""

    def __init__(self, disk: Disk, budget: limits.AnalysisBudget) -> None:
        self.disk = disk
        self.budget = budget
        self.recorder = EffectRecorder(disk)
        self.may_end_early = False
        """Whether an `exit` may already have ended the line with success."""
        self.failing: Collection[str] = ()
        """Commands, as written, that are taken to fail."""
        self.is_on_one_of_several_ways = False
        self.new_git_aliases: dict[str, str] = {}
        self.stored_git_aliases: dict[str, dict[str, str]] = {}
        """By folder."""
        self.defined: list[tuple[Node, State]] = []
        self.traps: list[tuple[str, State]] = []
        self._visited: set[Node] = set()
        self._scripts: dict[str, Node] = {}
        self._depth = 0

    def run_line(self, line: str, state: State) -> None:
        self.run_text(line, state, Context(Stream(UNKNOWN), Stream(file=TERMINAL), decides_exit=True))
        for script, at_end in list(self.traps):
            at_end.jump = ""
            self.run_text(script, at_end, Context(Stream(UNKNOWN), Stream()))
        for body, at_definition in self.defined:
            self.list_commands(body, at_definition)

    def run_text(self, text: str, state: State, context: Context) -> list[State]:
        if text not in self._scripts:
            reader = ScriptReader(text, self.budget, [])
            self._scripts[text] = reader.script()
            self.recorder.analysis.unread += map(as_typed, reader.unread)
        return self.run_nested(self._scripts[text], state, context)

    def run_nested(self, node: Node, state: State, context: Context) -> list[State]:
        if self._depth >= limits.NESTING or (self._depth > 2 and self.budget.is_low()):
            self.recorder.unknown()
            context.stdout.add(UNKNOWN)
            state.succeeded = None
            return [state]
        source = self.recorder.source
        self._depth += 1
        states = self.run(node, state, context)
        self._depth -= 1
        self.recorder.source = source
        return states

    def output_of(self, part: WordPart, state: State, context: Context) -> str:
        output = Stream(takes_listings=True)
        if part.script:
            stdin = Stream(UNKNOWN) if part.text[0] == ">" else context.stdin
            state.succeeded = common_outcome(
                self.run_nested(part.script, state.copy(), Context(stdin, output))
            )
        return output.text

    def run(self, node: Node, state: State, context: Context) -> list[State]:
        self.budget.spend()
        self._visited.add(node)
        if node.kind == "simple":
            return run_simple(self, node, state, context)
        if not node.redirects:
            return self._compound(node, state, context)
        self.recorder.source = node.source
        redirection = Redirection(node.redirects, Expander(self, state, context))
        states = self._compound(node, state, redirection.context)
        redirection.finish()
        return states

    def branch(self, node: Node, taking: list[State], others: list[State], context: Context) -> list[State]:
        """Run the node in the states that take it. `others` are those that go another way."""
        running = [state for state in taking if not state.jump]
        if not running:
            self.list_commands(node, (taking + others)[0])
            return taking
        results = [state for state in taking if state.jump]
        writes = self.recorder.analysis.writes
        first, printed = len(writes), len(context.stdout.text)
        was_on_one = self.is_on_one_of_several_ways
        self.is_on_one_of_several_ways |= any(state.jump != "exit" for state in (*others, *results))
        for state in running:
            start = len(writes)
            results += self.run(node, state, context)
            if first < start < len(writes):
                earlier = {tuple(vars(write).values()) for write in writes[first:start]}
                writes[start:] = [new for new in writes[start:] if tuple(vars(new).values()) not in earlier]
        self.is_on_one_of_several_ways = was_on_one
        if len(taking) + len(others) > 1 and len(context.stdout.text) > printed:
            context.stdout.add(UNKNOWN)
        return merged(results)

    def list_commands(self, node: Node, state: State) -> None:
        """Record the commands of code that cannot run, since rules about commands still see it."""
        if node not in self._visited:
            state = state.copy()
            state.jump = ""
            was_muted, self.recorder.is_muted = self.recorder.is_muted, True
            self.run(node, state, Context(Stream(UNKNOWN), Stream()))
            self.recorder.is_muted = was_muted

    def _compound(self, node: Node, state: State, context: Context) -> list[State]:
        if node.kind == "sequence":
            return self._sequence(node, state, context)
        if node.kind == "chain":
            return self._chain(node, state, context)
        if node.kind in ("pipeline", "subshell"):
            state.succeeded = self._pipeline(node.children, state, context)
            return [state]
        from pdks_covenant.shell.control import RUNNERS

        return RUNNERS[node.kind](self, node, state, context.deciding(False))

    def _sequence(self, node: Node, state: State, context: Context) -> list[State]:
        states = [state]
        for child in node.children:
            is_last = child is node.children[-1]
            stops = child.kind in ("simple", "pipeline") and all("errexit" in each.options for each in states)
            states = self.branch(
                child, states, [], context.deciding(context.decides_exit and (is_last or stops))
            )
            for each in states if stops and not is_last else ():
                if each.succeeded is False and not each.jump:
                    each.jump = "exit"
        return states

    def _chain(self, node: Node, state: State, context: Context) -> list[State]:
        last_or = max((at for at, operator in enumerate(node.operators, 1) if operator == "||"), default=-1)
        commands, inner = self.recorder.analysis.commands, context.deciding(True)
        states, needed = [state], list["Command"]()
        for at, operator in enumerate(("", *node.operators)):
            first = len(commands)
            if operator:
                passed, failed = by_outcome(states)
                taking, others = (passed, failed) if operator == "&&" else (failed, passed)
                states = merged(self.branch(node.children[at], taking, others, inner) + others)
            else:
                states = self.run(node.children[0], state, inner)
            # Each link was run as if it decided the line, which shows what decides the link.
            given_up, needed = (needed, []) if operator == "||" else ([], needed)
            for command in commands[first:]:
                command.falls_back_from += given_up
                command.chains.append(needed)
                needed += [command] if command.decides_exit and operator != "||" else []
                command.decides_exit &= context.decides_exit and at > last_or
        return states

    def _pipeline(self, stages: list[Node], state: State, context: Context) -> bool | None:
        stdin = context.stdin
        all_decide = "pipefail" in state.options
        last_consumer = max((at for at, stage in enumerate(stages) if not _is_filter(stage)), default=0)
        for at, stage in enumerate(stages[:-1]):
            pipe = Stream(takes_listings=context.stdout.takes_listings or at < last_consumer)
            self.run(stage, state.copy(), Context(stdin, pipe, context.decides_exit and all_decide))
            stdin = pipe
        last = self.run(stages[-1], state.copy(), Context(stdin, context.stdout, context.decides_exit))
        return None if all_decide and len(stages) > 1 else common_outcome(last)


def _is_filter(stage: Node) -> bool:
    return stage.kind == "simple" and bool(stage.words) and stage.words[0].source in _FILTERS

"""Interpret branches, loops and the other compound commands."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.expansion import Expander
from pdks_covenant.shell.state import by_outcome, merged
from pdks_covenant.shell.unknowns import UNKNOWN, is_known, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.interpreter import ShellInterpreter
    from pdks_covenant.shell.state import Context, State
    from pdks_covenant.shell.syntax.nodes import Node


def _if(shell: ShellInterpreter, node: Node, state: State, context: Context) -> list[State]:
    waiting = [state]
    done: list[State] = []
    for condition, body in zip(node.children[::2], node.children[1::2], strict=False):
        passed, waiting = by_outcome(shell.branch(condition, waiting, done, context))
        done += shell.branch(body, passed, waiting + done, context)
    for each in waiting:
        each.succeeded = True
    if len(node.children) % 2:
        waiting = shell.branch(node.children[-1], waiting, done, context)
    return merged(done + waiting)


def _case(shell: ShellInterpreter, node: Node, state: State, context: Context) -> list[State]:
    from pdks_covenant.shell.globs import matches

    expander = Expander(shell, state, context)
    subject = expander.text(node.words[0].parts)
    waiting = [state]
    done: list[State] = []
    for item in node.children:
        patterns = [expander.pattern(word.parts) for word in item.words]
        taking = []
        if "*" not in patterns and not is_known(subject + "".join(patterns)):
            taking = [each.copy() for each in waiting]
        elif any(matches(subject, pattern) for pattern in patterns):
            taking, waiting = waiting, []
        done += shell.branch(item.children[0], taking, waiting + done, context)
    return merged(done + waiting)


def _for(shell: ShellInterpreter, node: Node, state: State, context: Context) -> list[State]:
    name, body = node.words[0].source, node.children[0]
    values = Expander(shell, state, context).arguments(node.words[1:])
    if len(values) >= len(node.words):
        folder = "".join(values[0].rpartition("/")[:2])
        shared = folder if all(value.startswith(folder) for value in values) else ""
        state.stand_ins = {**state.stand_ins, name: shared + unknown("$" + name)}
    states = [state]
    done: list[State] = []
    for count, value in enumerate(values):
        is_cut = count >= limits.LOOP_ROUNDS or shell.budget.is_low()
        for each in states:
            each.variables[name] = unknown("$" + name) if is_cut else value
        if is_cut or not is_known(value):
            done += [each.copy() for each in states]
        states, done = _round(shell, body, states, done, context)
        if is_cut:
            shell.recorder.unknown(f"for {name}")
        if is_cut or not states:
            break
    shell.list_commands(body, state)
    return merged(states + done)


def _while(shell: ShellInterpreter, node: Node, state: State, context: Context) -> list[State]:
    condition, body = node.children
    states = [state]
    done: list[State] = []
    before: list[State] = []
    unread = -1
    for count in range(limits.LOOP_ROUNDS + 1):
        passed, failed = by_outcome(shell.branch(condition, states, done, context))
        states, leaving = (passed, failed) if node.kind == "while" else (failed, passed)
        done = merged(done + leaving)
        repeats = all(any(each.is_like(old) for old in before) for each in states)
        if not states or (repeats and unread == len(context.stdin.text)):
            break
        if count == limits.LOOP_ROUNDS or (count and shell.budget.is_low()):
            shell.recorder.unknown()
            break
        before, unread = [each.copy() for each in states], len(context.stdin.text)
        states, done = _round(shell, body, states, done, context)
    shell.list_commands(body, state)
    for each in states + done:
        each.succeeded = None
    return merged(states + done)


def _round(
    shell: ShellInterpreter, body: Node, states: list[State], done: list[State], context: Context
) -> tuple[list[State], list[State]]:
    """Run the loop's body once, and return the states that go round again and those that have left."""
    again: list[State] = []
    left = list(done)
    for state in shell.branch(body, states, done, context):
        (again if state.jump in ("", "continue") else left).append(state)
        if state.jump in ("break", "continue"):
            state.jump = ""
    return merged(again), merged(left)


def _negation(shell: ShellInterpreter, node: Node, state: State, context: Context) -> list[State]:
    states = shell.run(node.children[0], state, context)
    for each in states:
        each.succeeded = None if each.succeeded is None else not each.succeeded
    return states


def _background(shell: ShellInterpreter, node: Node, state: State, context: Context) -> list[State]:
    shell.run(node.children[0], state.copy(), context)
    state.succeeded = True
    return [state]


def _function(shell: ShellInterpreter, node: Node, state: State, context: Context) -> list[State]:
    state.functions = {**state.functions, node.words[0].source: node.children[0]}
    state.succeeded = True
    shell.defined.append((node.children[0], state.copy()))
    return [state]


def _arithmetic(shell: ShellInterpreter, node: Node, state: State, context: Context) -> list[State]:
    Expander(shell, state, context).text(node.words[0].parts)
    state.succeeded = None
    return [state]


def call_function(shell: ShellInterpreter, words: list[str], state: State, context: Context) -> list[State]:
    arguments, shadowed = state.arguments, state.shadowed
    state.arguments, state.shadowed = words[1:], {}
    states = shell.run_nested(state.functions[words[0]], state, context)
    for each in states:
        for name, value in each.shadowed.items():
            each.variables[name] = value
            if value == UNKNOWN:
                del each.variables[name]
        each.arguments, each.shadowed = arguments, shadowed
        if each.jump != "exit":
            each.jump = ""
    return states


RUNNERS = {
    "arithmetic": _arithmetic,
    "background": _background,
    "case": _case,
    "for": _for,
    "function": _function,
    "if": _if,
    "negation": _negation,
    "until": _while,
    "while": _while,
}

"""Run one simple command: expands it, records it, and hands it to its program."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.call import ProgramCall
from pdks_covenant.shell.expansion import Expander
from pdks_covenant.shell.redirects import Redirection
from pdks_covenant.shell.syntax.nodes import TEXT, WordPart
from pdks_covenant.shell.unknowns import UNKNOWN, as_typed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.interpreter import ShellInterpreter
    from pdks_covenant.shell.state import Context, State, Value
    from pdks_covenant.shell.syntax.nodes import Node, ShellWord

_DECLARATIONS = ("declare", "export", "local", "readonly", "typeset")


def run_simple(shell: ShellInterpreter, node: Node, state: State, context: Context) -> list[State]:
    shell.recorder.source = node.source
    expander = Expander(shell, state, context)
    first = next((at for at, word in enumerate(node.words) if not word.is_assignment()), len(node.words))
    words = _expanded(node.words[first:], expander)
    if not words:
        state.succeeded = True
    environment: dict[str, Value] = {}
    for word in node.words[:first]:
        name, value = _assigned(word, expander)
        (environment if words else state.variables)[name] = value
    redirection = Redirection(node.redirects, expander)
    states = [state]
    if words:
        call = ProgramCall(shell, node, state, redirection.context)
        call.environment = environment
        states = call.start(
            words, typed=[as_typed(word.unquoted()) for word in node.words], assignments=first
        )
    elif not node.words and redirection.context.stdin is not context.stdin:
        context.stdout.add(redirection.context.stdin.text)
    redirection.finish()
    return states


def _expanded(words: list[ShellWord], expander: Expander) -> list[str]:
    program = words[0].source if words else ""
    if program == "[[":
        return [expander.text(word.parts) for word in words]
    if program not in _DECLARATIONS:
        return expander.arguments(words)
    state = expander.state
    expanded = []
    for word in words:
        name = word.source.partition("=")[0]
        if program == "local" and word is not words[0] and name not in state.shadowed:
            state.shadowed = {**state.shadowed, name: state.variables.get(name, UNKNOWN)}
        if word.is_assignment():
            name, value = _assigned(word, expander)
            state.variables[name] = value
            expanded.append(f"{name}={value}" if isinstance(value, str) else name)
        else:
            expanded += expander.arguments([word])
    return expanded


def _assigned(word: ShellWord, expander: Expander) -> tuple[str, Value]:
    target, equals, first_text = word.parts[0].text.partition("=")
    name = word.source.partition("=")[0].removesuffix("+").partition("[")[0]
    state = expander.state
    value: Value
    if word.elements is not None:
        value = expander.arguments(word.elements)
        if target.endswith("+"):
            before = state.variables.get(name) or []
            value = ([before] if isinstance(before, str) else before) + value
        is_keyed = any(element.source.startswith("[") for element in word.elements)
        return name, UNKNOWN if is_keyed or len(value) > limits.FIELDS else value
    value = expander.text([WordPart(TEXT, first_text), *word.parts[1:]])
    if "[" in target or not equals:
        return name, UNKNOWN
    if target.endswith("+"):
        value = state.text_of(name, "") + value
    return name, value if len(value) <= limits.VALUE_LENGTH else UNKNOWN

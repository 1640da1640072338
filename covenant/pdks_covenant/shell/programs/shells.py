"""Model the programs and builtins that run shell text."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.state import Context, State, Stream, common_outcome
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall


def run_in_new_shell(
    call: ProgramCall, script: str, arguments: list[str], options: CommandOptions | None = None
) -> None:
    """Interpret the script in a fresh shell. `arguments` starts with `$0`."""
    state = State(call.cwd, call.exported())
    state.variables["0"], *state.arguments = arguments or [UNKNOWN]
    state.functions = call.state.functions
    if options:
        state.options = frozenset(options.values("-o -O") + (["errexit"] if options.has("-e") else []))
    decides_exit = call.context.decides_exit and options is not None
    context = Context(call.context.stdin, call.stdout(), decides_exit)
    call.succeeded = common_outcome(_run(call, script, state, context))


def _run(call: ProgramCall, script: str, state: State, context: Context) -> list[State]:
    if not is_known(script):
        call.unknown()
    if script == UNKNOWN:
        context.stdout.add(UNKNOWN)
        state.succeeded = None
        return [state]
    return call.shell.run_text(script, state, context)


def _shell(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-o -O --rcfile --init-file", in_front=True)
    operands = options.operands
    if options.has("-n --version --help"):
        return
    if options.has("-c"):
        run_in_new_shell(call, "".join(operands[:1]), operands[1:], options)
    elif operands and not options.has("-s"):
        run_in_new_shell(call, call.read(operands[0]), operands, options)
    else:
        script = call.read()
        call.context = Context(Stream(UNKNOWN), call.context.stdout, call.context.decides_exit)
        run_in_new_shell(call, script, [call.name, *operands], options)


def run_written_script(call: ProgramCall) -> None:
    """Interpret `./script`, where the line itself wrote it."""
    program = call.unwrapped.program
    script = call.read(program)
    interpreter = script.partition("\n")[0][2:].split() if script.startswith("#!") else []
    if interpreter and not is_known(call.read(interpreter[0])):
        call.run([*interpreter, program, *call.args], call.cwd)
    else:
        run_in_new_shell(call, script, [program, *call.args])


def _eval(call: ProgramCall) -> None:
    call.stdout()
    call.outcomes = _run(call, " ".join(call.args), call.state, call.context)


def _source(call: ProgramCall) -> None:
    call.stdout()
    call.outcomes = _run(call, call.read("".join(call.args[:1])), call.state, call.context)
    for state in call.outcomes:
        if state.jump == "return":
            state.jump = ""


def _trap(call: ProgramCall) -> None:
    operands = CommandOptions(call.args, in_front=True).operands
    if len(operands) > 1 and operands[0] != "-":
        call.shell.traps.append((operands[0], call.state))
    call.print("")


PROGRAMS = {
    **dict.fromkeys(("bash", "dash", "ksh", "sh", "zsh"), _shell),
    ".": _source,
    "eval": _eval,
    "source": _source,
    "trap": _trap,
}

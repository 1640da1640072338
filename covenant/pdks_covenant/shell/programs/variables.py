"""Model the builtins that set variables."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall


def _declare(call: ProgramCall) -> None:
    """Model `declare` and the like. Literal assignments were already made while the words were expanded."""
    options, state = CommandOptions(call.args), call.state
    for operand in options.operands:
        name, equals, value = operand.partition("=")
        if options.has("-n -i -l -u"):
            state.variables[name] = UNKNOWN
        elif equals:
            state.variables[name] = value
        if call.name == "export" or options.has("-x"):
            state.exported |= {name}
    if options.operands and not options.has("-p -f"):
        call.print("")
        call.succeeded = True


def _unset(call: ProgramCall) -> None:
    options, state = CommandOptions(call.args), call.state
    for name in options.operands:
        if options.has("-f"):
            state.functions = {other: body for other, body in state.functions.items() if other != name}
        else:
            state.variables[name.partition("[")[0]] = UNKNOWN if "[" in name else None
    call.print("")


def _forget(call: ProgramCall) -> None:
    for word in [*call.args, "OPTARG", "OPTIND"]:
        call.state.variables[word.partition("=")[0].strip("+- ")] = UNKNOWN


def _delimiter(options: CommandOptions) -> str:
    return options.value("-d", "\n")[:1] or "\0"


def _read(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-a -d -i -n -N -p -t -u")
    names = options.values("-a") or options.operands or ["REPLY"]
    stdin, variables = call.context.stdin, call.state.variables
    line, delimiter, rest = stdin.text.partition(_delimiter(options))
    separators = call.environment.get("IFS", variables.get("IFS"))
    separators = separators if isinstance(separators, str) else " \t\n"
    call.print("")
    if not is_known(line + separators) or options.has("-n -N -u"):
        variables.update(dict.fromkeys(names, UNKNOWN))
        stdin.text = rest + UNKNOWN
        return
    stdin.text, call.succeeded = rest, bool(delimiter)
    if stdin.takes_listings:
        call.state.stand_ins = {**call.state.stand_ins, names[0]: UNKNOWN}
    if options.has("-a"):
        variables[names[0]] = _fields(line, separators, len(line))
    else:
        variables.update(zip(names, _fields(line, separators, len(names)) + [""] * len(names), strict=False))


def _fields(line: str, separators: str, most: int) -> list[str]:
    blanks = "".join(character for character in separators if character.isspace())
    fields: list[str] = []
    line = line.strip(blanks)
    while len(fields) < min(most - 1, 1000):
        cuts = [at for at in map(line.find, separators) if at >= 0]
        if not cuts:
            break
        fields.append(line[: min(cuts)])
        line = line[min(cuts) + 1 :].lstrip(blanks)
    return [*fields, line] if line else fields


def _mapfile(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-d -n -O -s -u -C -c")
    delimiter, text = _delimiter(options), call.read()
    lines = text.removesuffix(delimiter).split(delimiter) if text else []
    is_whole = options.has("-t -d") and not options.has("-n -O -s -u")
    call.state.variables[(options.operands or ["MAPFILE"])[0]] = lines if is_whole else UNKNOWN
    call.print("")


PROGRAMS = {
    **dict.fromkeys(("declare", "export", "local", "readonly", "typeset"), _declare),
    "getopts": _forget,
    "let": _forget,
    "mapfile": _mapfile,
    "read": _read,
    "readarray": _mapfile,
    "unset": _unset,
}

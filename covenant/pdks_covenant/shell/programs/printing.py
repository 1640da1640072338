"""Model the programs that print text, or pass it on."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import UNKNOWN, is_known, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall


def _echo(call: ProgramCall) -> None:
    words, flags = list(call.args), ""
    while words and words[0][:1] == "-" and len(words[0]) > 1 and not words[0][1:].strip("neE"):
        flags += words.pop(0)
    text = " ".join(words)
    if flags.rfind("e") > flags.rfind("E"):
        from pdks_covenant.shell.escapes import unescaped

        text = UNKNOWN if "\\c" in text else unescaped(text, like_echo=True)
    call.print(text if "n" in flags else text + "\n")
    call.succeeded = True


def _printf(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-v", in_front=True)
    template, *values = options.operands or [""]
    text = _formatted(template, values) if is_known(template) else UNKNOWN
    if options.has("-v"):
        call.state.variables[options.value("-v")], text = text, ""
    call.print(text)
    call.succeeded = True


def _formatted(template: str, values: list[str]) -> str:
    from pdks_covenant.shell.escapes import unescaped

    if len(template) * len(values) > limits.VALUE_LENGTH:
        return UNKNOWN
    head, *pieces = template.replace("%%", "\\045").split("%")
    pending, output = values[::-1], []
    while True:
        output.append(unescaped(head))
        for piece in pieces:
            size = len(piece) - len(piece.lstrip("-0123456789."))
            value = pending.pop() if pending else ""
            output += [_converted(piece[:size], piece[size : size + 1], value), unescaped(piece[size + 1 :])]
        if not pending or not pieces:
            return "".join(output)


def _converted(flags: str, conversion: str, value: str) -> str:
    from pdks_covenant.shell.escapes import unescaped

    if conversion not in ("s", "b", "d", "i") or len(flags) > 3 or not is_known(value):
        return UNKNOWN
    try:
        if conversion in "di":
            return f"%{flags}d" % int(value or 0)
        return f"%{flags}s" % (unescaped(value, like_echo=True) if conversion == "b" else value)
    except ValueError:
        return UNKNOWN


def _cat(call: ProgramCall) -> None:
    options = CommandOptions(call.args)
    if not options.given:
        for word in options.operands or ["-"]:
            call.print(call.read(word))


def _tee(call: ProgramCall) -> None:
    options, recorder = CommandOptions(call.args), call.shell.recorder
    for word in options.operands:
        if word.startswith(unknown(">(")):
            continue
        if opened := recorder.write_text(call.cwd, word, call.name, appends=options.has("-a --append")):
            recorder.fill(*opened, call.read())
    call.print(call.read() if call.name == "tee" or not options.operands else "")


PROGRAMS = {"cat": _cat, "echo": _echo, "printf": _printf, "sponge": _tee, "tee": _tee}

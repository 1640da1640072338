"""Model line editors that are driven by a script."""

from __future__ import annotations

import re

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_ADDRESS = r"(?:[\s:\d,;.$%+-]|/[^/]*+/)*+"


def _follow(call: ProgramCall, script: str, files: list[str]) -> None:
    if not is_known(script):
        call.unknown()
    is_input = False
    for line in script.split("\n"):
        call.shell.budget.spend(0)
        if is_input:
            is_input = line != "."
            continue
        for piece in [line] if call.name == "ed" else line.split("|"):
            command = re.sub("^" + _ADDRESS, "", piece).strip()
            name, _, argument = command.partition(" ")
            is_input = command in ("a", "i", "c", "append", "insert", "change")
            if command.startswith("!") or argument.startswith("!"):
                call.unknown()
            elif name.rstrip("!") in ("w", "W", "wq", "x", "wa", "wqa", "xa", "write", "update", "saveas"):
                target = argument.lstrip("> ")
                for word in [target] if target else files:
                    call.write(word)


def _ed(call: ProgramCall) -> None:
    _follow(call, call.read(), [word for word in CommandOptions(call.args, "-p").operands if word != "-"][:1])


def _vim(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-c --cmd -u -U -i -S")
    commands = options.values("-c --cmd") + [word[1:] for word in options.operands if word.startswith("+")]
    commands += [call.read(word) for word in options.values("-S")]
    if (call.name == "ex" or options.has("-e -E")) and (is_known(call.read()) or not commands):
        commands.append(call.read())
    if not commands:
        call.unknown()
    files = [word for word in options.operands if not word.startswith("+") and word != "-"]
    _follow(call, "\n".join(commands).replace("argdo ", "").replace("bufdo ", ""), files)


PROGRAMS = {"ed": _ed, **dict.fromkeys(("ex", "nvim", "vi", "vim"), _vim)}

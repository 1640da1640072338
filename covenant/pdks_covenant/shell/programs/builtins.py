"""Model the builtins that move the shell or steer it."""

from __future__ import annotations

import os

from pdks_covenant.shell.disk import FOLDER
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall
    from pdks_covenant.shell.state import State

_SET_LETTERS = {"e": "errexit", "f": "noglob"}


def _move(state: State, folder: str | None, logical: str | None = None) -> None:
    state.variables.update(OLDPWD=state.text_of("PWD"), PWD=logical or folder or UNKNOWN)
    state.cwd, state.succeeded = folder, True if folder else None


def _cd(call: ProgramCall) -> None:
    state = call.state
    options = CommandOptions(call.args)
    word = options.operands[0] if options.operands else state.text_of("HOME")
    call.print(UNKNOWN if word == "-" or call.name == "pushd" else "")
    if word == "-":
        word = state.text_of("OLDPWD")
    if call.name == "pushd" and (not options.operands or word.startswith("+")):
        word = UNKNOWN
    # `cd ..` retraces the way in, even through a link.
    logical = os.path.normpath(os.path.join(state.text_of("PWD"), word))
    if options.has("-P") or call.path(word or ".") is None or not os.path.isabs(logical):
        logical = ""
    folder = call.path(logical or word or ".")
    call.outcomes = [state]
    if folder and call.disk.kind(folder) != FOLDER and call.disk.is_settled:
        call.outcomes.append(state.copy())
        call.outcomes[-1].succeeded = False
    if call.name == "pushd":
        state.folder_stack += (state.cwd,)
    _move(state, folder, logical)
    call.succeeded = state.succeeded


def _popd(call: ProgramCall) -> None:
    state = call.state
    if state.folder_stack:
        _move(state, None if call.args else state.folder_stack[-1])
        state.folder_stack = state.folder_stack[:-1]
        call.succeeded = True


def _pwd(call: ProgramCall) -> None:
    is_logical = "-P" not in call.args and call.cwd == call.state.cwd
    call.print((call.state.text_of("PWD") if is_logical else call.cwd or UNKNOWN) + "\n")
    call.succeeded = True


def _constant(call: ProgramCall) -> None:
    call.print("")
    call.succeeded = call.name != "false"


def _jump(call: ProgramCall) -> None:
    call.print("")
    call.state.jump = call.name
    if call.name in ("break", "continue"):
        call.succeeded = True
    elif not call.args:
        call.succeeded = call.state.succeeded
    elif call.args[0].isdigit():
        call.succeeded = not call.args[0].strip("0")
    if call.name in ("exit", "return") and call.succeeded is not False and not call.shell.recorder.is_muted:
        call.shell.may_end_early = True


def _set(call: ProgramCall) -> None:
    state, pending = call.state, call.args[::-1]
    while pending and pending[-1][:1] in ("-", "+") and pending[-1] != "--":
        word = pending.pop()
        names = {_SET_LETTERS[letter] for letter in word if letter in _SET_LETTERS}
        if "o" in word and pending:
            names.add(pending.pop())
        state.options = state.options | names if word[0] == "-" else state.options - names
    if pending:
        state.arguments = pending[::-1][pending[-1] == "--" :]
    if call.args:
        _constant(call)


def _shopt(call: ProgramCall) -> None:
    options = CommandOptions(call.args)
    if options.has("-s"):
        call.state.options |= set(options.operands)
    elif options.has("-u"):
        call.state.options -= set(options.operands)


def _shift(call: ProgramCall) -> None:
    count = call.args[0] if call.args else "1"
    is_clear = count.isdecimal() and len(count) < 5 and UNKNOWN not in call.state.arguments
    call.state.arguments = call.state.arguments[int(count) :] if is_clear else [UNKNOWN]
    call.print("")


def _exec(call: ProgramCall) -> None:
    """Model `exec`. Without a command it only redirects, and what is written there comes later."""


PROGRAMS = {
    **dict.fromkeys((":", "false", "true"), _constant),
    **dict.fromkeys(("break", "continue", "exit", "return"), _jump),
    "cd": _cd,
    "exec": _exec,
    "popd": _popd,
    "pushd": _cd,
    "pwd": _pwd,
    "set": _set,
    "shift": _shift,
    "shopt": _shopt,
}

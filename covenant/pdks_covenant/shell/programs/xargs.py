"""Model `xargs`."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.escapes import unescaped
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_VALUED = "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars"


def run_each(call: ProgramCall, commands: list[tuple[list[str], str | None]]) -> None:
    """Run each command in its folder, as far as the caps allow."""
    for count, (words, cwd) in enumerate(commands):
        if count >= limits.FIELDS or (count and call.shell.budget.is_low()):
            call.unknown()
            call.print(UNKNOWN)
            return
        call.run(words, cwd)


def list_without_running(call: ProgramCall, words: list[str]) -> None:
    recorder = call.shell.recorder
    was_muted, recorder.is_muted = recorder.is_muted, True
    printed = call.stdout().text
    call.run(words, call.cwd)
    recorder.is_muted, call.stdout().text = was_muted, printed


def _xargs(call: ProgramCall) -> None:
    options = CommandOptions(call.args, _VALUED, attached="-i -l -e", in_front=True)
    command = options.operands or ["echo"]
    marker = (options.value("-I -J -i --replace") or "{}") if options.has("-I -J -i --replace") else ""
    items = _items(call.read(options.value("-a --arg-file", "-")), options, by_line=bool(marker))
    if marker:
        commands = [[word.replace(marker, item) for word in command] for item in items[: limits.FIELDS + 1]]
    else:
        count = options.value("-n --max-args -L")
        size = (int(count) if count.isdecimal() and len(count) < 9 else 0) or len(items) or 1
        commands = [command + items[at : at + size] for at in range(0, len(items), size)]
    if not commands and (marker or options.has("-r --no-run-if-empty")):
        list_without_running(call, command)
    else:
        run_each(call, [(words, call.cwd) for words in commands or [command]])


def _items(text: str, options: CommandOptions, *, by_line: bool) -> list[str]:
    delimiter = "\0" if options.has("-0 --null") else unescaped(options.value("-d --delimiter"))
    if delimiter:
        return [item for item in text.split(delimiter) if item]
    if by_line:
        return [line.strip() for line in text.split("\n") if line.strip()]
    if not any(quote in text for quote in "'\"\\"):
        return text.split()
    import shlex

    try:
        return shlex.split(text) if is_known(text) and len(text) < limits.FIELDS else [UNKNOWN]
    except ValueError:
        return [UNKNOWN]


PROGRAMS = {"xargs": _xargs}

"""Model `sed`."""

from __future__ import annotations

from pdks_covenant.shell.disk import FILE
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.sweeps import may_change
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.shell.call import ProgramCall


def edit_in_place(
    call: ProgramCall,
    files: list[str],
    backup: str,
    *,
    follow: bool = False,
    changes: Callable[[str], bool] | None = None,
) -> None:
    """Record the writes. They are certain unless `changes` can tell whether a file would differ."""
    for word in files:
        exists = call.kind(word)
        if changes and exists == FILE:
            may_change(call, word, word, follow=follow, changes=changes)
        else:
            call.change(word, follow=follow)
        if backup and exists:
            folder, slash, name = word.rpartition("/")
            call.write(folder + slash + (backup.replace("*", name) if "*" in backup else name + backup))


def _sed(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-e --expression -f --file -l --line-length", attached="-i")
    in_place = options.has("-i --in-place")
    operands = options.operands
    if in_place and operands[:1] == [""]:
        # BSD's `-i ''`.
        operands = operands[1:]
    scripts = options.values("-e --expression") + [call.read(word) for word in options.values("-f --file")]
    if not scripts:
        scripts, operands = operands[:1], operands[1:]
    script = "\n".join(scripts)
    if options.has("-f --file") and not is_known(script):
        call.unknown()
    if "w" in script.lower() or "e" in script:
        _side_effects(call, script)
    if in_place:
        backup, follow = options.value("-i --in-place"), options.has("--follow-symlinks")
        edit_in_place(call, operands, backup, follow=follow, changes=lambda it: _changes(script, options, it))
        call.print("")
    elif call.context.stdout.takes_listings:
        _substitute(call, script, options, operands)


def _changes(script: str, options: CommandOptions, path: str) -> bool:
    from pdks_covenant.shell.programs.sed_changes import would_change

    drops_lines = options.has("-n --quiet --silent")
    return drops_lines or would_change(script, path, extended=options.has("-E -r --regexp-extended"))


def _substitute(call: ProgramCall, script: str, options: CommandOptions, files: list[str]) -> None:
    """Print the result of one plain `s` command on stdin, as in `$(echo "$f" | sed s/old/new/)`."""
    from pdks_covenant.shell.programs.filters import input_lines
    from pdks_covenant.shell.programs.regexes import LONGEST_SUBJECT, compiled

    lines = input_lines(call, options, "-e -E -r", files)
    pieces = script.split(script[1:2] or "/")
    if lines is None or len(pieces) != 4 or pieces[0] != "s" or pieces[3] not in ("", "g"):
        return
    regex = compiled(pieces[1], extended=options.has("-E -r"))
    if regex and not set(pieces[2]) & set("&\\") and max(map(len, lines + pieces)) <= LONGEST_SUBJECT:
        for line in lines:
            call.shell.budget.spend(0)
            call.print_lines([regex.sub(pieces[2], line, count=0 if pieces[3] else 1)])


def _side_effects(call: ProgramCall, script: str) -> None:
    """Record the effects of the `w` and `e` commands, and of the same flags of `s`."""
    at = 0
    while at < len(script):
        command, at = script[at], at + 1
        if command == "/":
            at = _past(script, at, "/")
        elif command in "\\sy":
            delimiter = script[at : at + 1]
            at = _past(script, at + 1, delimiter)
            at = at if command == "\\" else _past(script, at, delimiter)
            while command == "s" and script[at : at + 1] in tuple("gpiImM0123456789"):
                at += 1
        elif command in ":btT":
            at = min(_past(script, at, ";"), _past(script, at, "\n"))
        elif command in "aicrRwWe#":
            start, at = at, _past(script, at, "\n")
            if command in "wW":
                call.write(script[start:at].strip())
            elif command == "e":
                call.unknown()


def _past(script: str, at: int, closer: str) -> int:
    while at < len(script) and script[at] != closer:
        bracket = script.find("]", at + 2, at + 12) if script[at] == "[" and closer not in ";\n" else -1
        at = bracket + 1 if bracket >= 0 else at + 1 + (script[at] == "\\")
    return at + 1


PROGRAMS = {"gsed": _sed, "sed": _sed}

"""Model line filters, so that a list of names stays known on its way down a pipeline."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall


def input_lines(
    call: ProgramCall, options: CommandOptions, understood: str, files: list[str]
) -> list[str] | None:
    """Return the filter's input lines, or None unless the result is both needed and knowable."""
    if files or not call.context.stdout.takes_listings or not is_known(call.read() + "".join(call.args)):
        return None
    if any(name not in understood.split() for name, _ in options.given):
        return None
    return call.read().removesuffix("\n").split("\n") if call.read() else []


def _grep(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-e")
    patterns = options.values("-e") or options.operands[:1]
    files = options.operands[0 if options.has("-e") else 1 :]
    for name, stand_in in call.state.stand_ins.items() if options.has("-q --quiet") else ():
        if call.state.text_of(name) in files:
            call.state.variables[name] = stand_in
    lines = input_lines(call, options, "-e -v -i -E -F -x", files)
    if lines is None or not patterns:
        return
    import re

    from pdks_covenant.shell.programs.regexes import LONGEST_SUBJECT, compiled

    is_fixed = options.has("-F") or call.name == "fgrep"
    extended = is_fixed or options.has("-E") or call.name == "egrep"
    source = ("|" if extended else "\\|").join(map(re.escape, patterns) if is_fixed else patterns)
    regex = compiled(source, extended=extended, ignore_case=options.has("-i"))
    if regex is None or any(len(line) > LONGEST_SUBJECT for line in lines):
        return
    test, inverts = regex.fullmatch if options.has("-x") else regex.search, options.has("-v")
    kept = []
    for line in lines:
        call.shell.budget.spend(0)
        kept += [line] if bool(test(line)) != inverts else []
    call.print_lines(kept)


def _sort(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-o --output -k --key -t --field-separator -S -T")
    for word in options.values("-o --output"):
        call.write(word)
    if options.has("-z") and not options.operands:
        call.print(call.read())
    elif (lines := input_lines(call, options, "-r -u", options.operands)) is not None:
        call.print_lines(sorted(set(lines) if options.has("-u") else lines, reverse=options.has("-r")))


def _uniq(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-f -s -w")
    for word in options.operands[1:2]:
        call.write(word)
    if (lines := input_lines(call, options, "", options.operands)) is not None:
        call.print_lines([line for at, line in enumerate(lines) if not at or line != lines[at - 1]])


def _head_or_tail(call: ProgramCall) -> None:
    args = call.args
    if args and args[0][:1] == "-" and args[0][1:].isdecimal():
        args = ["-n", args[0][1:], *args[1:]]
    options = CommandOptions(args, "-n")
    lines, count = input_lines(call, options, "-n", options.operands), options.value("-n", "10")
    if lines is None or not count.lstrip("+-").isdecimal() or len(count) > 9 or count[1:2] in ("+", "-"):
        return
    if call.name == "head":
        call.print_lines(lines[: int(count)])
    else:
        call.print_lines(lines[max(int(count) - 1 if count[0] == "+" else len(lines) - abs(int(count)), 0) :])


def _cut(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-d -f")
    lines, field = input_lines(call, options, "-d -f", options.operands), options.value("-f")
    delimiter = options.value("-d") or "\t"
    if lines is not None and field.isdecimal() and len(field) < 9:
        fields = [line.split(delimiter) for line in lines]
        call.print_lines(
            ["".join(row[int(field) - 1 : int(field)] if len(row) > 1 else row) for row in fields]
        )


def _tr(call: ProgramCall) -> None:
    from pdks_covenant.shell.escapes import unescaped

    options = CommandOptions(call.args)
    if input_lines(call, options, "", []) is not None and len(options.operands) == 2:
        old, new = map(unescaped, options.operands)
        if len(old) == len(new) == 1:
            call.print(call.read().replace(old, new))


PROGRAMS = {
    **dict.fromkeys(("egrep", "fgrep", "grep"), _grep),
    "cut": _cut,
    "head": _head_or_tail,
    "sort": _sort,
    "tail": _head_or_tail,
    "tr": _tr,
    "uniq": _uniq,
}

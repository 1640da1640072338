"""Model `python -c`, and Python fed on stdin or from a file that the line wrote."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_LONGEST = 200_000


def _python(call: ProgramCall) -> None:
    # Whatever follows the code belongs to the code.
    end = call.args.index("-c") + 2 if "-c" in call.args else len(call.args)
    options = CommandOptions(call.args[:end], "-c -W -X", in_front=True)
    if options.has("-V --version -h --help"):
        return
    argv = (["-c"] if options.has("-c") else options.operands or ["-"]) + call.args[end:]
    code = options.value("-c") if options.has("-c") else call.read(argv[0])
    if code == UNKNOWN or len(code) > _LONGEST:
        call.unknown()
        return
    from pdks_covenant.shell.programs.python_code.statements import follow

    follow(call, code, argv)


PROGRAMS = {"python": _python}

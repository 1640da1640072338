"""Model `rename`, both Perl's and util-linux's."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.programs.copying import move

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall


def _rename(call: ProgramCall) -> None:
    options = CommandOptions(call.args)
    if options.has("-n --no-act --nono --dry-run") or len(options.operands) < 2:
        return
    old, new, *files = options.operands
    anchored = False
    if old.startswith("s/"):
        files = [new, *files]
        old, new, *_ = (*old[2:].split("/"), "")
        anchored, old = old.endswith("$"), old.removesuffix("$").replace("\\.", ".")
        if set(old + new) & set("\\^$*+?()[]{}|"):
            call.unknown()
            return
    for word in files:
        if old and (word.endswith(old) if anchored else old in word):
            move(call, word, word.removesuffix(old) + new if anchored else word.replace(old, new, 1))


PROGRAMS = {"rename": _rename}

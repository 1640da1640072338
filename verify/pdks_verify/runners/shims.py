"""Stand in for a program on PATH, so that its tests are recorded whatever script starts it."""

import os
from collections.abc import Mapping

from pdks_verify.runners.runner import Invocation


def through_shim(program: str, command: str, inputs: Mapping[str, str] | None = None) -> Invocation:
    """Return an invocation in which a script of ours stands in for the program.

    `inside/pdks_PROGRAM.sh` runs in place of the program. Windows has no `sh`, and gets no report.
    """
    if os.name != "posix":
        return Invocation(command)
    start = '. "$PDKS_TOOLS/pdks_shim.sh"\n'
    return Invocation(start + command, {"PDKS_SHIMMED": program}, inputs or {})

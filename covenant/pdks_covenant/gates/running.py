"""Run a gate's command: from the root, with no shell."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Mapping

from pdks_core.git.hook_variables import without_gits_variables
from pdks_core.processes import kill_tree
from pdks_core.text import without_colour

_LINES, _LINE_BYTES = 15, 500


def failure_of(
    argv: list[str], root: str, seconds: float | None, variables: Mapping[str, str] | None = None
) -> str | None:
    """Run the command, and return why it failed, or None. With no time limit, its output goes to ours."""
    command = (
        [sys.executable, "-P", "-m", "polydeukes", *argv[1:]]
        if argv[0] == "pdks" and not shutil.which("pdks")
        else argv
    )
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                cwd=root,
                env={**without_gits_variables(os.environ), **(variables or {})},
                stdin=subprocess.DEVNULL,
                stdout=None if seconds is None else output,
                stderr=None if seconds is None else subprocess.STDOUT,
                start_new_session=seconds is not None,
            )
        except (OSError, ValueError) as error:
            return f"{' '.join(argv)} failed: it cannot be started ({getattr(error, 'strerror', error)})"
        why = _wait(process, seconds)
        if why is None:
            return None
        output.seek(0)
        last = deque(enumerate((line[:_LINE_BYTES] for line in output), 1), _LINES)
    tail = "\n".join(line.decode(errors="replace").rstrip() for _, line in last)
    total = f"\n(the last {_LINES} of {last[-1][0]:,} lines)" if last and last[-1][0] > _LINES else ""
    return f"{' '.join(argv)} failed: {why}{total}\n{without_colour(tail)}".rstrip()


def _wait(process: subprocess.Popen[bytes], seconds: float | None) -> str | None:
    try:
        code = process.wait(seconds)
    except BaseException as error:
        kill_tree(process, leads_group=seconds is not None)
        if isinstance(error, subprocess.TimeoutExpired):
            return "it ran out of time"
        raise
    return f"exit status {code}" if code else None

"""Kill a child process together with the processes that it started."""

import os
import signal
import subprocess
from contextlib import suppress


def kill_tree(process: subprocess.Popen[bytes], *, leads_group: bool) -> None:
    """Kill the process and its descendants, and wait for it to end.

    `leads_group` says that it was started with `start_new_session`. On POSIX its group is then killed, which
    also reaches the children of a process that has already ended.
    """
    if leads_group and os.name == "posix":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        _kill_by_ancestry(process)
    process.kill()
    process.wait()


def _kill_by_ancestry(process: subprocess.Popen[bytes]) -> None:
    # Imported late: a hook that runs a command to its end should not pay for psutil.
    import psutil

    descendants = []
    with suppress(psutil.Error, OSError):
        descendants = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for descendant in descendants:
        with suppress(psutil.Error, OSError):
            descendant.kill()

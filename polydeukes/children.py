"""Run a program for a limited time."""

import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pdks_core.processes import kill_tree


@contextmanager
def running(
    command: list[str],
    cwd: Path,
    seconds: float,
    env: Mapping[str, str] | None = None,
    *,
    quiet: bool = False,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a program, and kill it with its children when the time is up or the block ends."""
    pipe, errors = subprocess.PIPE, subprocess.DEVNULL if quiet else subprocess.PIPE
    with subprocess.Popen(command, bufsize=0, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=errors) as it:
        limit = threading.Timer(seconds, kill_tree, [it], {"leads_group": False})
        limit.start()
        try:
            yield it
        finally:
            limit.cancel()
            kill_tree(it, leads_group=False)

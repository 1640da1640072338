"""Run a program for a limited time."""

import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


@contextmanager
def running(
    command: list[str],
    cwd: Path,
    seconds: float,
    env: Mapping[str, str] | None = None,
    *,
    quiet: bool = False,
) -> Iterator["subprocess.Popen[bytes]"]:
    """It is killed with its children when the time is up, which ends any read, and when the block ends."""
    pipe, errors = subprocess.PIPE, subprocess.DEVNULL if quiet else subprocess.PIPE
    with subprocess.Popen(command, bufsize=0, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=errors) as it:
        limit = threading.Timer(seconds, _kill, [it])
        limit.start()
        try:
            yield it
        finally:
            limit.cancel()
            _kill(it)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is not None:
        return
    children = []
    with suppress(psutil.Error):
        children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for child in children:
        with suppress(psutil.Error):
            child.kill()

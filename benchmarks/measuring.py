"""Time a whole process."""

import os
import subprocess
import sys
import time
from pathlib import Path


def timed(command, cwd, variables=None, stdin=None):
    """Seconds, peak megabytes of the largest process, and standard output."""
    started = time.perf_counter()
    environment = {**os.environ, **(variables or {})}
    with subprocess.Popen(
        command, cwd=cwd, env=environment, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        output = process.stdout.read()
        peak = os.wait4(process.pid, 0)[2].ru_maxrss
    return time.perf_counter() - started, peak / (1e6 if sys.platform == "darwin" else 1e3), output


def use_own_tools():
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.com"}

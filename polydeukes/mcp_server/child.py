"""Run a long `pdks` command in a process of its own, which can be stopped at any point."""

import sys
from collections import deque
from tempfile import TemporaryFile

import anyio
from anyio.abc import Process
from anyio.streams.text import TextReceiveStream

from pdks_core.errors import PdksError
from polydeukes.mcp_server.tool import McpCall

_SECONDS_TO_CLEAN_UP = 15
_ERROR_LEAD = "\npdks: "


async def output_of(call: McpCall, *arguments: str) -> bytes:
    """Its stdout. Each line of its stderr is reported as progress."""
    # -P: no file of the project may stand in for one of our modules.
    command = [sys.executable, "-P", "-m", "polydeukes.cli.lifeline", *arguments]
    with TemporaryFile() as printed:
        # In a session of its own, it gets no second signal to interrupt its cleaning up.
        process = await anyio.open_process(command, cwd=call.root, stdout=printed, start_new_session=True)
        try:
            said = await _relay_progress(process, call)
            code = await process.wait()
        finally:
            await _stop(process)
        printed.seek(0)
        if output := printed.read():
            return output
    if _ERROR_LEAD in said:
        raise PdksError(said.rpartition(_ERROR_LEAD)[2])
    raise PdksError(
        f"`pdks {arguments[0]}` ended with status {code} and no result.", "Run it in a shell to see why."
    )


async def _relay_progress(process: Process, call: McpCall) -> str:
    """Returns the last lines."""
    assert process.stderr is not None
    last: deque[str] = deque(maxlen=100)
    unfinished = ""
    async for chunk in TextReceiveStream(process.stderr, errors="replace"):
        *lines, unfinished = (unfinished + chunk).split("\n")
        for line in filter(str.strip, lines):
            last.append(f"\n{line}")
            await call.report_progress(line)
    return "".join(last)


async def _stop(process: Process) -> None:
    """Closing its stdin asks it to stop. If the wait is cut short, leaving `process` kills it."""
    assert process.stdin is not None
    with anyio.move_on_after(_SECONDS_TO_CLEAN_UP, shield=True):
        async with process:
            await process.stdin.aclose()
            await process.wait()

"""One run of a CLI, which leaves no process behind however it ends."""

import asyncio
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pdks_core.processes import kill_tree

_WATCH_SECONDS = 0.02
MOST_OUTPUT_BYTES = 32 << 20


class EndlessOutputError(Exception):
    """The program printed more than any answer could need."""


@dataclass(frozen=True)
class Ended:
    """The exit status and the output of a program."""

    code: int
    out: str
    err: str


async def run(
    command: Sequence[str], stdin: str, *, cwd: Path, variables: Mapping[str, str], files: Path
) -> Ended:
    """Run the command to its end, and then kill whatever it left running.

    Its streams are files in `files`: a pipe stays open for as long as any straggler holds it.
    """
    source, out, err = (files / name for name in ("stdin", "stdout", "stderr"))
    source.write_bytes(stdin.encode(errors="replace"))
    with source.open("rb") as reading, out.open("wb") as writing, err.open("wb") as complaining:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=variables,
            stdin=reading,
            stdout=writing,
            stderr=complaining,
            start_new_session=True,
        )
    try:
        while process.returncode is None:
            await asyncio.sleep(_WATCH_SECONDS)
            process.poll()
            if out.stat().st_size + err.stat().st_size > MOST_OUTPUT_BYTES:
                raise EndlessOutputError
    finally:
        kill_tree(process, leads_group=True)
    return Ended(process.returncode, *(path.read_bytes().decode(errors="replace") for path in (out, err)))

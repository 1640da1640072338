"""Read what another program pipes in."""

import sys


def read_stdin(limit: int) -> bytes:
    """Read up to just past `limit`. A terminal counts as empty, as waiting would look like a hang."""
    chunks, size = [], 0
    while (
        sys.stdin and not sys.stdin.isatty() and size <= limit and (chunk := sys.stdin.buffer.read(1 << 16))
    ):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)

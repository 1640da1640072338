"""Run searches that could run away in a process. Nothing can interrupt the engine, but a process can end."""

from __future__ import annotations

import marshal
import os
import sys

from pdks_covenant.patterns.engine import compile_pattern, search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import IO

    from pdks_covenant.patterns.engine import Found


class Worker:
    """The child process that runs slow searches."""

    def __init__(self) -> None:
        threading = sys.modules.get("threading")
        # A fork costs a tenth of a new interpreter, but is sound only without other threads.
        if hasattr(os, "fork") and (threading is None or threading.active_count() == 1):
            self._fork()
        else:
            self._spawn()

    def search(
        self, source: str, flags: str, texts: Sequence[str], is_ascii: bool, every: bool, seconds: float
    ) -> list[Found] | None:
        """Return the matches, or None if the search ran out of time, which also ends the worker."""
        try:
            _send(self._requests, (source, flags, list(texts), is_ascii, every, seconds))
            found: list[Found] = marshal.loads(_receive(self._replies))
        except (EOFError, OSError):
            return None
        return found

    def close(self) -> None:
        self._kill()
        self._wait()
        self._replies.close()
        try:
            self._requests.close()
        except OSError:
            return

    def _fork(self) -> None:
        (asked, asking), (answered, answering) = os.pipe(), os.pipe()
        child = os.fork()
        if child == 0:
            try:
                os.close(asking)
                serve(os.fdopen(asked, "rb"), os.fdopen(answering, "wb"))
            finally:
                os._exit(0)
        os.close(asked)
        os.close(answering)
        self._requests: IO[bytes] = os.fdopen(asking, "wb")
        self._replies: IO[bytes] = os.fdopen(answered, "rb")
        self._kill: Callable[[], object] = lambda: os.kill(child, 9)
        self._wait: Callable[[], object] = lambda: os.waitpid(child, 0)

    def _spawn(self) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        # Without -P the project's own folder would come first on the search path.
        process = Popen([sys.executable, "-P", "-m", __name__], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        assert process.stdin is not None
        assert process.stdout is not None
        self._requests, self._replies = process.stdin, process.stdout
        self._kill, self._wait = process.kill, process.wait


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    while request := _receive(requests):
        source, flags, texts, is_ascii, every, seconds = marshal.loads(request)
        _end_after(seconds)
        found = search(compile_pattern(source, flags), texts, is_ascii, every)
        _end_after(0)
        _send(replies, found)


def _end_after(seconds: float) -> None:
    if sys.platform == "win32":
        import faulthandler

        faulthandler.dump_traceback_later(seconds or 1e6, exit=True)
    else:
        import signal

        # Processor time, so that a busy machine gives the same judgment.
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)


def _send(pipe: IO[bytes], message: Sequence[object]) -> None:
    data = marshal.dumps(message)  # type: ignore[arg-type]
    pipe.write(len(data).to_bytes(8) + data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    return pipe.read(int.from_bytes(pipe.read(8)))


if __name__ == "__main__":
    serve(sys.stdin.buffer, sys.stdout.buffer)

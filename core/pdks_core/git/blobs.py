"""Read many blobs through one git process."""

import os
import subprocess
import threading
from collections.abc import Mapping

from pdks_core.git.repository import Repository


class BlobReader:
    """A long-lived `git cat-file` process that answers requests for blobs."""

    def __init__(
        self, repository: Repository, variables: Mapping[str, str] | None = None, mode: str = "--batch"
    ) -> None:
        self._mode = mode
        self._repository = repository
        self._variables = variables
        self._process: subprocess.Popen[bytes] | None = None
        self._reading = threading.Lock()

    def find(self, name: str) -> bytes | None:
        """Return the blob with this id or `COMMIT:path`, or None if that names no blob."""
        kind, _, data = self._ask(name)
        return data if kind == b"blob" else None

    def size(self, name: str) -> int:
        return self._ask(name)[1]

    def _ask(self, name: str) -> tuple[bytes, int, bytes]:
        if "\n" in name or "\0" in name:
            return b"", 0, b""
        with self._reading:
            if self._process is None or self._process.poll() is not None:
                self.close()
                self._process = subprocess.Popen(
                    self._repository.command("cat-file", self._mode),
                    cwd=self._repository.root,
                    env=self._repository.environment(self._variables),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            requests, replies = self._process.stdin, self._process.stdout
            assert requests is not None
            assert replies is not None
            requests.write(os.fsencode(name) + b"\n")
            requests.flush()
            header = replies.readline().split()
            if not header:
                self._process.wait()
            if len(header) != 3 or not header[2].isdigit():
                return b"", 0, b""
            size = int(header[2])
            return header[1], size, replies.read(size + 1)[:-1] if self._mode == "--batch" else b""

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None

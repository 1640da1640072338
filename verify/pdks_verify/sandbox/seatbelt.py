"""Confine a job on macOS with an access-control profile. With no mounts, the copy keeps its own path."""

import os
from pathlib import Path

from pdks_verify.sandbox.job import Job, Places
from pdks_verify.sandbox.links import link_borrowed

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot"),
    *("/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Applications/Xcode.app"),
    *("/opt/homebrew/Cellar", "/opt/homebrew/opt", "/opt/homebrew/lib", "/opt/homebrew/bin", "/nix/store"),
    *("/private/etc/ssl", "/private/etc/hosts", "/private/etc/passwd", "/private/etc/localtime"),
    *("/private/var/db/timezone", "/private/var/db/dyld", "/private/var/select", "/dev/fd"),
)
# No network rule: "localhost" here is the host's own loopback, where its services listen.
_RULES = """\
(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero"))
(allow file-write-data (subpath "/dev/fd"))
"""
_NETWORK = "(allow network-outbound system-socket)\n"


class Seatbelt:
    """The sandbox of macOS."""

    name = "seatbelt"
    isolates = True

    def __init__(self, program: str) -> None:
        self._program = program

    def view(self, job: Job) -> Places:
        return job.folders

    def prepare(self, job: Job, program: list[str]) -> list[str]:
        link_borrowed(job)
        borrowed = (job.checkout / relative for relative in job.borrowed)
        readable = (*map(Path, _SYSTEM), job.folders.tools, *job.readable, *borrowed)
        writable = (job.folders.project, job.folders.results, job.folders.temp)
        grants = [("file-read*", path) for path in readable]
        grants += [("file-read* file-write*", path) for path in writable]
        # Paths are passed as parameters, so no character in one can end a string in the profile.
        profile, parameters = _RULES + (_NETWORK if job.has_network else ""), []
        for number, (operations, path) in enumerate(grants):
            profile += f'(allow {operations} (subpath (param "P{number}")))\n'
            parameters += ["-D", f"P{number}={os.path.realpath(path)}"]
        return [self._program, "-p", profile, *parameters, *program]

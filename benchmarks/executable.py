"""A hook call through the executable of `make binary`, as a multiple of the installed one in the same run.

executable.py FILE
"""

import os
import sys
import tempfile
from pathlib import Path

from hooks import call, in_turns, project
from measuring import use_own_tools


def main(executable):
    use_own_tools()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        # Each has its own project, as the compiled policy is kept for one installation.
        ours, theirs = (project(Path(folder, name))[0] for name in ("installed", "executable"))
        installed, (command, payload) = (call(repo, "Bash", command="make test") for repo in (ours, theirs))
        found = in_turns(folder, installed=installed, executable=([executable, *command[1:]], payload))
    ratio = found["executable"] / found["installed"]
    print(f"hook, by the executable: {found['executable'] * 1000:.0f} ms, {ratio:.2f}x the installed one")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(os.path.abspath(sys.argv[1]))

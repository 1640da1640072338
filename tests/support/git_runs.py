"""Run git as a person does, with its hooks: from a script, or at a terminal."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

_WITH_A_TERMINAL = "import os, sys; os.login_tty(0); os.execvp('git', ['git', *sys.argv[1:]])"
_BY_A_PERSON = dict.fromkeys(("CLAUDECODE", "CODEX_THREAD_ID", "GROK_SESSION_ID"), "")


def git(repo, *arguments, **variables):
    return subprocess.run(
        ["git", *map(str, arguments)],
        cwd=repo.root,
        env=os.environ | _BY_A_PERSON | variables,
        capture_output=True,
        text=True,
        timeout=60,
    )


def commit(repo, files, **variables):
    repo.write(files).git("add", "-A")
    return git(repo, "commit", "-qm", "x", **variables)


def git_at_a_terminal(repo, *arguments, answers=(), **variables):
    """The exit status, and all that the terminal showed. A question beyond the answers gets an empty line."""
    ours, theirs = pty.openpty()
    command, shown, asked = [sys.executable, "-c", _WITH_A_TERMINAL, *arguments], b"", 0
    with subprocess.Popen(
        command, cwd=repo.root, env=os.environ | _BY_A_PERSON | variables, stdin=theirs
    ) as run:
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
                if shown.count(b"[y/N]") > asked:
                    os.write(ours, "".join([*answers[asked : asked + 1], "\n"]).encode())
                    asked += 1
    os.close(ours)
    return run.returncode, shown.decode()


def hook(path, script, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(script)
    path.chmod(mode)
    return path

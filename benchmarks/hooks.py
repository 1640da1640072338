"""A whole hook process with twenty rules and all packs, as a multiple of a bare interpreter."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from covenants import twenty_rules
from measuring import use_own_tools
from support.command import INSTALLED
from support.repos import Repo
from support.rules import configure, custom

ROUNDS = 60


def in_turns(cwd, **commands):
    """Median seconds of each `(command, stdin)`. They take turns, so that all meet the same load."""
    seconds = {name: [] for name in commands}
    for _ in range(ROUNDS + 1):
        for name, (command, data) in commands.items():
            started = time.perf_counter()
            subprocess.run(command, input=data, cwd=cwd, capture_output=True, check=True)
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}


def call(repo, tool, journal="journal.jsonl", **arguments):
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "cwd": str(repo.root)}
    payload |= {
        "transcript_path": str(repo.root.parent / journal),
        "tool_name": tool,
        "tool_input": arguments,
    }
    return [INSTALLED, "hook", "claude-code"], json.dumps(payload).encode()


def project(folder, **more):
    config = {
        "disciplines": twenty_rules(),
        "protectedPaths": [".env", "migrations", ".github/workflows"],
        "guardrails": {"packs": ["git", "files", "secrets", "tests"]},
        **more,
    }
    repo = configure(Repo(folder), config)
    code = "".join(f"total_{line} = price_of(item) + tax\n" for line in range(100))
    repo.commit({"src/a.py": code, ".env": "A=1", **{f"migrations/{n}.sql": "x" for n in range(10)}})
    return repo, {"file_path": str(repo.root / "src/a.py"), "old_string": "total_7 ", "new_string": "sum_7 "}


def calls(folder):
    repo, edit = project(folder / "calls")
    found = in_turns(
        repo.root,
        bare=([sys.executable, "-c", "pass"], b""),
        edit=call(repo, "Edit", **edit),
        command=call(repo, "Bash", command="cd src && python -m pytest -q 2>&1 | tail -5 > out.txt"),
        read=call(repo, "Read", file_path=edit["file_path"]),
        checked=call(repo, "Bash", command="git reset --hard"),
    )
    for name in ("edit", "command", "read", "checked"):
        ratio = found[name] / found["bare"]
        print(f"hook, {name}: {found[name] * 1000:.0f} ms, {ratio:.2f}x a bare interpreter")


def starter(folder):
    repo = Repo(folder / "starter")
    subprocess.run([INSTALLED, "init"], cwd=repo.root, capture_output=True, check=True)
    bare = [sys.executable, "-c", "pass"], b""
    found = in_turns(repo.root, bare=bare, command=call(repo, "Bash", command="npm test 2>&1 | tail -5"))
    print(
        f"hook, command, with the starter config: {found['command'] / found['bare']:.2f}x a bare interpreter"
    )


def journal(folder):
    """With a rule that reads it on every call. Otherwise it is opened only on a block."""
    said = {"x": [{"op": "source", "of": "s"}, {"op": "userTexts", "re": "go"}]}
    rule = custom(said, {"op": "nonEmpty", "of": "x"}, sources={"s": {"transcript": True}})
    repo, edit = project(folder / "journal", sessionDisciplines=[rule])
    typed = json.dumps({"type": "user", "origin": {"kind": "human"}, "message": {"content": "go"}}) + "\n"
    filler = json.dumps({"type": "assistant", "message": {"content": "x" * 5000}}) + "\n"
    (folder / "small").write_text(typed)
    (folder / "large").write_text((typed + filler * 100) * 100)
    found = in_turns(repo.root, **{name: call(repo, "Edit", name, **edit) for name in ("small", "large")})
    print(f"a 50 MB journal adds {found['large'] / found['small'] - 1:.0%}")


def main():
    use_own_tools()
    with tempfile.TemporaryDirectory() as folder:
        for measure in (calls, starter, journal):
            measure(Path(folder))


if __name__ == "__main__":
    main()

"""The processor time of a hook call for an edit in a project with lessons, against one without."""

import json
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

from measuring import use_own_tools
from support.command import INSTALLED
from support.repos import Repo
from support.rules import configure

ROUNDS, LESSONS = 40, 200
CODE = "def fee(total):\n" + "".join(f"    total_{line} = total + tax\n" for line in range(100))


def project(folder, lessons):
    files = {f"src/m{n}.py": CODE for n in range(LESSONS)}
    for n in range(lessons):
        files[f".lessons/{n}.md"] = f"---\npaths: [src/m{n // 3}.py::fee]\n---\n{'Mind the total. ' * 20}\n"
    repo = configure(Repo(folder), {})
    repo.commit(files)
    return repo


def first_edit(repo, path):
    """Processor seconds of the call in a new session, and whether it told a lesson."""
    edit = {"file_path": str(repo.root / path), "old_string": "total_7 ", "new_string": "sum_7 "}
    payload = {"hook_event_name": "PreToolUse", "session_id": os.urandom(8).hex(), "cwd": str(repo.root)}
    data = json.dumps(payload | {"tool_name": "Edit", "tool_input": edit}).encode()
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(
        [INSTALLED, "hook", "claude-code"], input=data, cwd=repo.root, capture_output=True, check=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, b"Mind the total" in done.stdout


def main():
    use_own_tools()
    with tempfile.TemporaryDirectory() as folder:
        plain, taught = project(Path(folder, "plain"), 0), project(Path(folder, "taught"), LESSONS)
        cases = {
            "no lessons in the project": (plain, "src/m0.py"),
            f"a file with none of {LESSONS} lessons": (taught, f"src/m{LESSONS - 1}.py"),
            "a file with 3 of them": (taught, "src/m0.py"),
        }
        rounds = [[first_edit(*case) for case in cases.values()] for _ in range(ROUNDS + 1)][1:]
    assert all([told for _, told in each] == [False, False, True] for each in rounds)
    medians = [statistics.median(seconds for seconds, _ in calls) for calls in zip(*rounds, strict=True)]
    for name, median in zip(cases, medians, strict=True):
        print(f"first edit, {name}: {median * 1000:.1f} ms, {median / medians[0]:.2f}x")


if __name__ == "__main__":
    main()

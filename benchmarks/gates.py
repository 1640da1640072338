"""What gates add to a hook call, each against its own baseline from the same run."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from hooks import call, in_turns, project
from measuring import use_own_tools
from pdks_core.git.repository import Repository
from polydeukes.config.compiled import load_policy
from polydeukes.gates.project_facts import ProjectFacts
from polydeukes.ledger.chain import Link, link_of, seal
from polydeukes.ledger.store import Ledger
from polydeukes.project.places import Project
from support.command import INSTALLED
from support.repos import Repo
from support.rules import configure

FILES, ENTRIES, ROUNDS = 20_000, 100_000, 15


def unmatched(folder):
    def gates(condition, value):
        return [{"when": {condition: value.format(n)}, "action": {"block": "No"}} for n in range(10)]

    on = {
        "pre_edit": gates("path", "gen{}/**"),
        "pre_command": gates("command", "deploy{} *"),
        "stop": gates("changed", "{}"),
    }
    (plain, edit), (gated, gated_edit) = project(folder / "plain"), project(folder / "gated", on=on)
    for name, tool, arguments in (
        ("edit", "Edit", (edit, gated_edit)),
        ("command", "Bash", ({"command": "make | tail"},) * 2),
    ):
        found = in_turns(
            folder, plain=call(plain, tool, **arguments[0]), gated=call(gated, tool, **arguments[1])
        )
        print(f"30 gates that do not match add {found['gated'] / found['plain'] - 1:.0%} to {name} calls")


def content_check(folder):
    repo = configure(Repo(folder / "wide"), {})
    repo.commit({f"p{n // 100}/m{n}.py": f"{n}\n" for n in range(FILES)})
    time.sleep(1)
    repo.git("status")
    place = Project(str(repo.root.resolve()))
    policy = load_policy(place.root)
    work = {
        "git status": lambda: subprocess.run(
            ["git", "status", "--porcelain"], cwd=repo.root, capture_output=True
        ),
        "after an edit": lambda: ProjectFacts(place, policy).hash_of([]),
        "with no edit since": lambda: ProjectFacts(place, policy).hash_of([]),
    }
    seconds = {name: [] for name in work}
    for number in range(ROUNDS):
        repo.write({"p0/m0.py": str(number), "new.py": str(number)})
        time.sleep(0.1)
        for name, measure in work.items():
            started = time.perf_counter()
            measure()
            seconds[name].append(time.perf_counter() - started)
    status, *checks = (sorted(times)[ROUNDS // 2] for times in seconds.values())
    for name, took in zip(list(work)[1:], checks, strict=True):
        print(
            f"content check, {FILES:,} files, {name}: {took * 1000:.0f} ms, {took / status:.2f}x git status"
        )


def look_up(folder):
    calls = {}
    for name, size in (("small", 1), ("large", ENTRIES)):
        gate = {"unless": {"verified": True}, "action": {"block": "No"}}
        repo = configure(Repo(folder / name), {"on": {"stop": [gate]}})
        repo.commit()
        ledger, link = Ledger(Repository.discover(repo.root)), Link()
        ledger.append({"id": "V-0", "kind": "verdict", "verdict": "attested", "tree": repo.git("write-tree")})
        link = link_of(next(ledger.entries()))
        with ledger.path.open("a") as file:
            for number in range(1, size):
                entry = seal(
                    {"id": f"V-{number}", "kind": "verdict", "at": "", "tree": f"{number:040x}"}, link
                )
                link = link_of(entry)
                file.write(json.dumps(entry) + "\n")
        stop = {"hook_event_name": "Stop", "session_id": "s", "cwd": str(repo.root)}
        calls[name] = ([INSTALLED, "hook", "claude-code"], json.dumps(stop).encode())
    found = in_turns(folder, **calls)
    print(f"`verified` with {ENTRIES:,} ledger entries: {found['large'] / found['small']:.2f}x that with one")


def main():
    use_own_tools()
    with tempfile.TemporaryDirectory() as folder:
        for measure in (unmatched, content_check, look_up):
            measure(Path(folder))


if __name__ == "__main__":
    main()

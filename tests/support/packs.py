"""A project with work of every kind in it, and the cases that the packs are tried on."""

import os
import shutil
import subprocess
from pathlib import Path

from polydeukes.hooks.call import HookCall
from polydeukes.hooks.packs import judge_packs
from polydeukes.hosts.event import HookEvent, HookReply
from polydeukes.hosts.registry import HOSTS
from polydeukes.hosts.tools import ToolAction
from polydeukes.project.places import Project
from support.repos import Repo

ALL = {"guardrails": {"packs": ["git", "files", "secrets", "tests"]}}
# Each file's text is its own, so that a loss shows.
_WORLD = r"""
put() { for name; do mkdir -p "$(dirname "$name")"; echo "$name $((++count))" >> "$name"; done; }
save() { put "$@"; git add -A; git commit -qm "Add $1"; }
put home/Documents/thesis.txt home/.bashrc home/.ssh/id_ed25519{,.pub} home/.ssh/config home/.aws/credentials
put home/.cache/pip/wheel other/notes.txt other/node_modules/a.js
git init -q --template= --bare -b main remote.git
git init -q --template= -b main project
cd project
git remote add origin ../remote.git
printf '%s\n' .env .polydeukes node_modules dist .venv __pycache__ '*.log' data '*.db' '*.pem' > .gitignore
echo '{guardrails: {packs: [git, files, secrets, tests]}}' > polydeukes.config.yaml
echo 'API_KEY=' > .env.example
echo 'PORT=3000' > .env.development
mkdir -p tests/fixtures
printf 'def test_one():\n    pass\n\n\ndef test_two():\n    pass\n' > tests/test_a.py
echo '-----BEGIN PRIVATE KEY-----' > tests/fixtures/server.key
save README.md src/app.py src/util.py docs/guide.md scripts/build/run.sh
git branch merged
git switch -qc squashed; save squashed1.txt; save squashed2.txt
git switch -q main; git merge -q --squash squashed; git commit -qm Squash
git switch -qc pushed; save pushed.txt
git switch -qc topic main; save topic.txt
git switch -q main; git push -qu origin main pushed merged; git remote set-head origin main
put README.md; git stash -q
save local.txt
git repack -adq; git -C ../remote.git repack -adq
put node_modules/a/index.js dist/app.js .venv/bin/python src/__pycache__/app.pyc debug.log
put data/survey.csv app.db
echo 'API_KEY=k3y-of-th3-pr0ject' > .env
echo '-----BEGIN PRIVATE KEY-----' > deploy.pem
echo '-----BEGIN CERTIFICATE-----' > server.pem
"""
REFRESH = "git update-index -q --refresh"
DIRTY = "echo edit >> src/app.py; echo staged >> README.md; git add README.md; echo new > notes.txt"
# The branch `other` then conflicts in README.md, and merges by itself in src/app.py.
DIVERGED = (
    "git switch -qc other; echo theirs | tee -a src/app.py >> README.md; git commit -qam Theirs; "
    "git switch -q main; sed -i 1iours src/app.py; echo ours >> README.md; git commit -qam Ours"
)


def shell(folder, line):
    return subprocess.run(["bash", "-c", line], cwd=folder, input=b"", capture_output=True)


def build_world(folder):
    """`project`, its `remote.git`, a `home`, and an `other` folder beside them."""
    done = shell(folder, "set -e" + _WORLD)
    assert done.returncode == 0, done.stderr.decode()
    return folder


def copy_of(world, folder, setup):
    shutil.copytree(world, folder, symlinks=True, dirs_exist_ok=True)
    done = shell(folder / "project", f"{REFRESH}; {setup}")
    assert done.returncode == 0, done.stderr.decode()
    return Repo(folder / "project", create=False)


def rulings(repo, tool, **arguments):
    """What the packs say of a call, by rule."""
    payload = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": str(repo.root)}
    event = HookEvent({**payload, "tool_name": tool, "tool_input": arguments})
    call = HookCall(HOSTS["claude-code"], event, ToolAction(event), Project(str(repo.root)), HookReply())
    return {ruling.label: ruling.headline for ruling in judge_packs(call).spoken}


def read_cases(path):
    """Group `rule | line` under each `$ set-up`. The rule is `-` for a line that passes."""
    groups = {}
    for row in Path(path).read_text().splitlines():
        if row.startswith("$"):
            cases = groups.setdefault(
                row[1:].strip().replace("DIRTY", DIRTY).replace("DIVERGED", DIVERGED), []
            )
        elif row and not row.startswith("#"):
            rule, _, line = row.partition(" | ")
            cases.append((rule.strip(), line.replace("\\n ", "\n")))
    return groups


def contents(repo):
    """The ids of all work that can be had without the reflog, here and on the remote."""
    skipped = ("node_modules", "dist", ".venv", "__pycache__", ".git", ".polydeukes", "debug.log")
    files = [
        os.path.join(folder, name)
        for folder, _, names in os.walk(repo.root)
        for name in names
        if set(Path(folder, name).relative_to(repo.root).parts).isdisjoint(skipped)
    ]
    blobs = "rev-list --objects --all --filter=object:type=blob --filter-provided-objects"
    line = f"git hash-object {' '.join(files)}; git {blobs} --indexed-objects $(git stash list --format=%H)"
    printed = shell(repo.root, f"{line}; echo remote:; git -C ../remote.git {blobs}").stdout.decode()
    here, there = ({row[:40] for row in part.splitlines()} for part in printed.split("remote:\n"))
    return here | there, there

"""Where review.py stages a change, and reruns a proof without trusting pdks to judge itself."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SUITE_SECONDS, PROOF_SECONDS, MEMORY = 600, 120, 4 << 30
TEST_SIDE = re.compile(
    r"(^|/)(tests?/|testing/|__tests__/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)|\.(test|spec)\.[cm]?[jt]sx?$"
)
SANDBOX = ["bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/"]
SANDBOX += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
RECORDER = """
import json, os

def pytest_runtest_logreport(report):
    if not report.passed or report.when == "call":
        with open(os.path.join(os.path.dirname(__file__), "outcomes"), "a") as file:
            print(json.dumps([report.nodeid, report.outcome]), file=file)

pytest_collectreport = pytest_runtest_logreport
"""
Files = dict[str, bytes | None]
Outcomes = list[tuple[str, str]]


class UnusableError(Exception):
    pass


@dataclass(frozen=True)
class Change:
    """All that pdks may know of a case."""

    clone: Path
    name: str
    base: str
    head: str
    source_root: str
    needs: list[str]
    test_paths: list[str]
    empty_dirs: list[str]
    test_command: str = ""
    """Only a Node project has one. Its `needs` are npm packages."""


def call(*command: str | Path) -> bytes:
    # Without these, git would fill the holes of a partial clone from its remote.
    variables = {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "file"}
    done = subprocess.run(command, env=variables, input=b"", capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()[-500:]
        raise UnusableError(f"`{' '.join(map(str, command))}` failed: {reason}")
    return done.stdout


def git(folder: Path, *arguments: str | Path) -> str:
    return call("git", "-C", folder, *arguments).decode(errors="replace").strip()


def is_clone(folder: Path) -> bool:
    return (folder / ".git").exists() or ((folder / "HEAD").is_file() and (folder / "objects").is_dir())


def files_at(clone: Path, commit: str, paths: Sequence[str]) -> Files:
    """None for a file that the commit lacks."""
    files: Files = dict.fromkeys(paths)
    for path in files:
        with suppress(UnusableError):
            files[path] = call("git", "-C", clone, "cat-file", "blob", f"{commit}:{path}")
    return files


def environment(folder: Path, needs: Sequence[str], *, for_node: bool = False) -> Path:
    """A virtual environment, or a folder that holds `node_modules`."""
    wanted, prefix = "".join(f"{need}\n" for need in sorted(set(needs))), "npm-" if for_node else "venv-"
    record_name = "npm-needs.txt" if for_node else "needs.txt"
    for record in folder.glob(f"*/{record_name}"):
        if record.read_text() == wanted:
            return record.parent
    folder.mkdir(parents=True, exist_ok=True)
    venv = Path(tempfile.mkdtemp(prefix=prefix, dir=folder))
    try:
        (_install_with_npm if for_node else _install_with_pip)(venv, needs)
    except UnusableError:
        shutil.rmtree(venv)
        raise
    (venv / record_name).write_text(wanted)
    return venv


def _install_with_pip(venv: Path, needs: Sequence[str]) -> None:
    call(sys.executable, "-m", "venv", venv)
    call(venv / "bin/python", "-m", "pip", "install", "-q", "--disable-pip-version-check", "pytest", *needs)


def _install_with_npm(folder: Path, needs: Sequence[str]) -> None:
    if needs:
        call("npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--legacy-peer-deps", *needs)
    (folder / "node_modules").mkdir(exist_ok=True)


def check_out(change: Change, commit: str, root: Path, venv: Path) -> None:
    """A clone with the commit and its ancestors. `git clone` would bring the later fix along."""
    git(root.parent, "init", "-q", "-b", "main", root)
    fetch = ("fetch", "-q", "--no-tags", "--update-shallow", change.clone, commit)
    try:
        git(root, *fetch, *([] if commit == change.head else ["--depth=1"]))
    except UnusableError:
        # A clone may lack a large file of some old commit.
        git(root, *fetch, "--depth=2")
    git(root, "reset", "-q", "--hard", "FETCH_HEAD")
    (root / ".git/FETCH_HEAD").unlink()
    for folder in change.empty_dirs:
        (root / folder).mkdir(parents=True, exist_ok=True)
    if change.test_command:
        _lend_packages(venv, root)
    else:
        _declare_installed(change, root)


def _lend_packages(folder: Path, root: Path) -> None:
    def link(source: str, target: str) -> None:
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    (root / ".git/info").mkdir(exist_ok=True)
    (root / ".git/info/exclude").write_text("node_modules\n")
    name = "node_modules"
    shutil.copytree(folder / name, root / name, symlinks=True, copy_function=link, dirs_exist_ok=True)


def _declare_installed(change: Change, root: Path) -> None:
    """Some suites ask importlib.metadata about their project. A real install would leak between cases."""
    project = {"name": change.name, "version": "0"}
    with suppress(OSError, ValueError):
        settings = tomllib.loads((root / "pyproject.toml").read_text())
        project |= settings.get("tool", {}).get("poetry", {}) | settings.get("project", {})
    folder = root / change.source_root / (re.sub(r"\W", "_", project["name"]) + ".egg-info")
    (root / ".git/info").mkdir(exist_ok=True)
    (root / ".git/info/exclude").write_text("*.egg-info\n")
    if not folder.exists():
        folder.mkdir(parents=True)
        fields = f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n"
        (folder / "PKG-INFO").write_text(fields)


@cache
def has_sandbox() -> bool:
    with suppress(OSError, UnusableError):
        call(*SANDBOX, "true")
        return True
    print("Without bubblewrap, the benchmark runs tests and proofs unconfined.", file=sys.stderr)
    return False


def run_tests(
    change: Change, venv: Path, commit: str, paths: Sequence[str], files: Files, seconds: int
) -> Outcomes:
    """Run pytest on the commit with `files` laid over it. A crash or a hang is a failure with no id."""
    with tempfile.TemporaryDirectory(prefix="review-") as name:
        scratch = Path(name).resolve()
        root, tools = scratch / "project", scratch / "tools"
        check_out(change, commit, root, venv)
        _lay_over(root, files)
        _lay_over(tools, {"review_recorder.py": RECORDER.encode(), "outcomes": b""})
        present = [path for path in paths if (root / path.partition("::")[0]).exists()]
        if paths and not present:
            return []
        command = [venv / "bin/python", "-m", "pytest", "-q", "-p", "review_recorder", "--maxfail=0"]
        command += ["--rootdir=.", "--continue-on-collection-errors", *present]
        if has_sandbox():
            command = [*SANDBOX, "--ro-bind", venv, venv, "--bind", scratch, scratch, *command]
        variables = {
            "PATH": os.pathsep.join([str(venv / "bin"), os.environ["PATH"]]),
            "PYTHONPATH": os.pathsep.join(map(str, [tools, root / change.source_root])),
            "HOME": str(tools),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
        }
        code = _exit_code(command, root, variables, seconds)
        outcomes = [tuple(json.loads(line)) for line in (tools / "outcomes").read_text().splitlines()]
        ended = code in (0, 5) or (code == 1 and any(outcome == "failed" for _, outcome in outcomes))
        return outcomes if ended else [*outcomes, ("", "failed")]


def run_command(change: Change, venv: Path, commit: str, command: str, files: Files, seconds: int) -> str:
    """Run a Node project's command on the commit with `files` laid over it. Its exit status decides."""
    with tempfile.TemporaryDirectory(prefix="review-") as name:
        scratch = Path(name).resolve()
        root = scratch / "project"
        check_out(change, commit, root, venv)
        _lay_over(root, files)
        words = [*([*SANDBOX, "--bind", scratch, scratch] if has_sandbox() else []), "sh", "-c", command]
        variables = {
            "PATH": os.pathsep.join([str(root / "node_modules/.bin"), os.environ["PATH"]]),
            "HOME": str(scratch),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "CI": "1",
        }
        # V8 reserves far more addresses than it uses, and limits its own heap.
        return "passed" if _exit_code(words, root, variables, seconds, memory=None) == 0 else "failed"


def _lay_over(root: Path, files: Files) -> None:
    for name, content in files.items():
        path = (root / name).resolve()
        if not path.is_relative_to(root):
            raise UnusableError(f"A proof names {name}, which is outside the project.")
        if path.is_dir():  # A submodule.
            continue
        path.unlink(missing_ok=True)
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def _exit_code(
    command: list[str | Path], cwd: Path, variables: dict[str, str], seconds: int, memory: int | None = MEMORY
) -> int | None:
    def limit_memory() -> None:
        with suppress(ValueError, OSError):
            if memory:
                resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(
        command, cwd=cwd, env=variables, start_new_session=True, preexec_fn=limit_memory, **streams
    ) as process:
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)


def outcome_of(tests: Sequence[str], outcomes: Outcomes) -> str:
    """`passed` only if each of the tests, or with none named each that there is, ran and passed."""

    def holds(outer: str, inner: str) -> bool:
        return not outer or f"{inner}::".startswith((f"{outer}::", f"{outer}/"))

    seen = set()
    for test in tests or [""]:
        seen |= {found for name, found in outcomes if holds(test, name) or holds(name, test)} or {"absent"}
    return "failed" if "failed" in seen else "passed" if seen == {"passed"} else "not run"

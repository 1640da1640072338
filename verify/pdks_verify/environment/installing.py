"""Install a change's dependencies in the sandbox, since an install runs the change's code."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from pdks_core.digest import digest
from pdks_core.errors import PdksError
from pdks_core.files import place_inside, remove_tree
from pdks_core.git.objects import Tree
from pdks_core.redaction import Redactor
from pdks_core.snapshot import Snapshot
from pdks_core.text import shorten, without_colour
from pdks_verify.environment.checkout import Checkout
from pdks_verify.environment.installed import (
    BUILD_PRODUCTS,
    SITE_PACKAGES,
    VENV,
    installed_paths,
    note_installed,
)
from pdks_verify.environment.needs import SYSTEM_PATH, Needs, combine, find_program
from pdks_verify.environment.programs import command_needs
from pdks_verify.languages.javascript.toolchain import node_needs
from pdks_verify.languages.python.toolchain import PythonInterpreter, describe, interpreter_needs
from pdks_verify.sandbox.folders import job_folders
from pdks_verify.sandbox.job import Backend, Ending, Job, Limits
from pdks_verify.sandbox.process import run_job

_LIMITS = Limits(seconds=1800, memory_mb=8192, file_bytes=8_000_000_000)
_KEPT = ("node_modules", *BUILD_PRODUCTS)
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "PIP_CERT", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_SHOWN_OUTPUT = 3000
_PACKAGING = re.compile(r"(pyproject\.toml|setup\.(py|cfg)|requirements.*\.(txt|in))$")
_ADD_PIP = "python -I -m ensurepip --default-pip >/dev/null || true\n"
# Builds ask git for a version, and set up its hooks. The same commit each time keeps the cached test runs.
_STAND_IN_REPOSITORY = (
    "git init -q 2>/dev/null && GIT_AUTHOR_DATE=2000-01-01T00:00Z GIT_COMMITTER_DATE=2000-01-01T00:00Z"
    " git -c user.name=pdks -c user.email=pdks@localhost commit -q --allow-empty -m Install || true\n"
)


def install(snapshot: Snapshot, command: str, backend: Backend, scratch: Path) -> list[str]:
    """Run `command` on a copy of head, and move what it installed into the checkout. Returns those paths."""
    repository, root = snapshot.repository, snapshot.repository.root
    for path in installed_paths(repository):
        _remove(root / path)
    note_installed(repository, [])
    checkout = Checkout(snapshot)
    python = _python_to_build_on(checkout)
    with job_folders(scratch, root.name or "project") as folders:
        snapshot.head.export(folders.project)
        needs = node_needs(checkout)
        if python:
            _make_environment(python, root / VENV, folders.project / VENV)
            note_installed(repository, [VENV])
            needs = combine([interpreter_needs(python, checkout), needs])
        command = _STAND_IN_REPOSITORY + command
        needs = combine([needs, command_needs(command, checkout, needs)])
        readable = tuple(path for path in needs.readable if not path.is_relative_to(root))
        script = f"set -e\n{_ADD_PIP if python and _may_need_pip(command, snapshot.head) else ''}{command}"
        _run(backend, Job(script, folders, root, _LIMITS, _variables(needs), readable, has_network=True))
        made = list(_products(folders.project, snapshot.head))
        note_installed(repository, [*([VENV] if python else []), *made])
        for path in (*made, *(_packages(folders.project, root) if python else ())):
            _bring(folders.project / path, root, path)
    return installed_paths(repository)


def _python_to_build_on(checkout: Checkout) -> PythonInterpreter | None:
    if not any(path.endswith(".py") for path in checkout.snapshot.head.entries):
        return None
    if os.path.lexists(checkout.root / VENV) or checkout.holds_tracked_code(checkout.root / VENV):
        raise PdksError(f"{VENV} exists already.", "The install makes its own, so remove it.")
    program = find_program("python") or find_program("python3")
    return describe(program, checkout) if program else None


def _may_need_pip(command: str, head: Tree) -> bool:
    """Adding it takes seconds, which a project with one stray script need not spend."""
    return "pip" in command or any(map(_PACKAGING.search, head.entries))


def _make_environment(python: PythonInterpreter, real: Path, copy: Path) -> None:
    """Twice: the real one keeps an interpreter and settings that the install never touched."""
    command = [str(python.program), "-I", "-m", "venv", "--without-pip", str(real)]
    made = subprocess.run(command, cwd=real.anchor, capture_output=True, text=True)
    if made.returncode != 0:
        raise PdksError(f"Cannot create {VENV}: {made.stderr.strip()}", "Install Python's venv module.")
    _remove(copy)
    shutil.copytree(real, copy, symlinks=True)
    for program in real.glob("bin/python*"):
        _date_by_content(program)


def _variables(needs: Needs) -> dict[str, str]:
    folders = (f"$PDKS_PROJECT/{VENV}/bin", *map(str, (*needs.path, *SYSTEM_PATH)))
    given = {name: os.environ[name] for name in (*_CERTIFICATES, *_PROXIES) if name in os.environ}
    # An address with `@` may carry a password.
    harmless = {name: value for name, value in given.items() if "@" not in value}
    own = {"PATH": os.pathsep.join(dict.fromkeys(folders)), "VIRTUAL_ENV": f"$PDKS_PROJECT/{VENV}"}
    # With this date, Python checks bytecode by its source's hash, so `_date_by_content` does not outdate it.
    return {**harmless, **own, "CI": "true", "SOURCE_DATE_EPOCH": "946684800"}


def _run(backend: Backend, job: Job) -> None:
    outcome = run_job(backend, job)
    if outcome.exit_code != 0:
        how = f"exited with status {outcome.exit_code}" if outcome.ending is Ending.EXITED else outcome.ending
        said = Redactor(os.environ)(without_colour(outcome.stdout + outcome.stderr)).strip()
        raise PdksError(f"The install {how}:\n{shorten(said, _SHOWN_OUTPUT)}")


def _products(copy: Path, head: Tree) -> Iterator[str]:
    for parent, folders, files in os.walk(copy):
        for name in sorted((*folders, *files)):
            path = Path(parent, name).relative_to(copy).as_posix()
            is_kept = any(fnmatchcase(name, pattern) for pattern in _KEPT)
            if name in folders and (is_kept or path == VENV or name.lower() == ".git"):
                folders.remove(name)
            is_tracked = is_kept and any(it == path or it.startswith(f"{path}/") for it in head.entries)
            if is_kept and not is_tracked and _is_plain(copy, path):
                yield path


def _packages(copy: Path, root: Path) -> list[str]:
    """Of the environment: its packages, and the programs that they added."""
    (folder,) = (found.relative_to(root).as_posix() for found in (root / VENV).glob(SITE_PACKAGES))
    if not _is_plain(copy, folder) or not (copy / folder).is_dir():
        fix = "Put the Python that you want first on PATH, as actions/setup-python does."
        raise PdksError(f"The install replaced {VENV} with an environment of another Python.", fix)
    programs = (found.relative_to(copy).as_posix() for found in sorted(copy.glob(f"{VENV}/bin/*")))
    added = [path for path in programs if not Path(path).name.startswith("python")]
    return [folder, *(path for path in added if _is_plain(copy, path) and (copy / path).is_file())]


def _is_plain(copy: Path, path: str) -> bool:
    """A link would make the sandbox show whatever it points at on this machine."""
    place = copy / path
    return place.resolve() == place and (place.is_file() or place.is_dir())


def _bring(source: Path, root: Path, path: str) -> None:
    try:
        target = place_inside(root, path)
        _remove(target)
        shutil.move(source, target)
    except OSError as error:
        raise PdksError(f"Cannot keep {path}, which the install made: {error}.") from None
    _date_by_content(target)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        remove_tree(path)
    else:
        path.unlink(missing_ok=True)


def _date_by_content(path: Path) -> str:
    """Cached test runs go by the times of what is installed, so the same packages must get the same times."""
    if path.is_symlink():
        content = os.readlink(path)
    elif path.is_dir():
        children = (child for child in sorted(path.iterdir()) if child.name != "__pycache__")
        content = digest([(ascii(child.name), _date_by_content(child)) for child in children])
    elif path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
    else:
        content = ""
    moment = int(digest(ascii(content)), 16) % 10**18
    os.utime(path, ns=(moment, moment), follow_symlinks=False)
    return content

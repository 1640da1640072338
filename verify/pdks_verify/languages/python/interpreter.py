"""Find the project's own Python, and what it reads."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlparse

from pdks_verify.environment.checkout import Checkout
from pdks_verify.environment.installed import BUILD_PRODUCTS, SITE_PACKAGES, VENV
from pdks_verify.environment.needs import Needs, find_program, installation, link_chain, stamp
from pdks_verify.languages.python.poetry import poetry_environments

_ENVIRONMENT_FOLDERS = (".venv", "venv", "env", ".env")
_PROGRAM = "Scripts/python.exe" if os.name == "nt" else "bin/python"
_QUESTION = """
import sys
sys.path[:] = filter(None, sys.path)
import json, importlib.util
print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, sys.path,
                  importlib.util.find_spec("pytest") is not None]))
"""


@dataclass(frozen=True)
class PythonInterpreter:
    """A Python on this machine, and where it imports from."""

    program: Path
    prefixes: tuple[Path, ...]
    search_path: tuple[Path, ...]
    has_pytest: bool
    is_trusted: bool = True


@lru_cache(maxsize=4)
def find_interpreter(checkout: Checkout) -> PythonInterpreter | None:
    """Return the project's environment; failing that, the first Python at hand that has pytest."""
    for root in (checkout.root, checkout.main_root):
        for environment in _environments_of(root):
            if found := describe(environment / _PROGRAM, checkout):
                return found
    first = None
    for program in dict.fromkeys(_ambient_programs()):
        found = describe(program, checkout)
        if found and found.has_pytest:
            return found
        first = first or found
    return first


def _environments_of(root: Path) -> Iterator[Path]:
    if of_uv := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield root / of_uv
    yield from (root / name for name in _ENVIRONMENT_FOLDERS)
    yield from poetry_environments(root)


def _ambient_programs() -> Iterator[Path]:
    if active := os.environ.get("VIRTUAL_ENV"):
        yield Path(active, _PROGRAM)
    if program := find_program("python") or find_program("python3"):
        yield program
    yield Path(sys.executable)


def describe(program: Path, checkout: Checkout) -> PythonInterpreter | None:
    environment = program.parent.parent
    is_venv = (environment / "pyvenv.cfg").exists()
    if not program.is_file() or checkout.is_tracked(program):
        return None
    if is_venv and checkout.holds_tracked_code(environment):
        return None
    if not checkout.is_untrusted(program):
        return _ask(program, checkout)
    # An install fills the packages of this environment, but never its interpreter or its settings.
    is_ours = environment == checkout.root / VENV and program.name.startswith("python")
    bare = _ask(program, checkout, "-I", "-S") if is_ours else None
    packages = tuple(environment.glob(SITE_PACKAGES))
    return bare and PythonInterpreter(
        program,
        (environment, bare.prefixes[1]),
        (*bare.search_path, *packages),
        any((folder / "pytest").is_dir() for folder in packages),
        is_trusted=False,
    )


def _ask(program: Path, checkout: Checkout, *flags: str) -> PythonInterpreter | None:
    # The question runs outside the sandbox, so it must not import from the project.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    try:
        answer = subprocess.run(
            [program, *flags, "-c", _QUESTION],
            cwd=checkout.root,
            env=variables,
            capture_output=True,
            timeout=30,
            input=b"",
        )
        executable, prefix, base_prefix, search_path, has_pytest = json.loads(answer.stdout.splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired, ValueError, IndexError):
        return None
    folders = tuple(Path(entry) for entry in search_path if os.path.isabs(entry) and os.path.isdir(entry))
    return PythonInterpreter(Path(executable), (Path(prefix), Path(base_prefix)), folders, has_pytest)


@lru_cache(maxsize=8)
def interpreter_needs(python: PythonInterpreter, checkout: Checkout) -> Needs:
    readable = [path for prefix in python.prefixes for path in installation(prefix)]
    for stop in link_chain(python.program):
        readable += installation(stop.parent.parent) if stop.parent.name == "bin" else [stop]
    site_folders = [folder for folder in python.search_path if folder.name.endswith("-packages")]
    libraries = [*site_folders, *_libraries_elsewhere(python, site_folders, checkout)]
    # What an install made is dated by its content, and the Python behind it is not.
    program = python.program.resolve() if python.is_trusted else python.program
    return Needs(
        path=(python.program.parent,),
        readable=(*readable, *libraries),
        fingerprint=(stamp(program), *map(stamp, libraries)),
    )


def source_folders(python: PythonInterpreter, checkout: Checkout) -> list[str]:
    """List the project's folders from which its code is imported, relative to its root."""
    own = [_within_project(folder, python, checkout) for folder in (*_user_path(), *python.search_path)]
    sources = ["src"] if "src/__init__.py" not in checkout.snapshot.head else []
    return list(dict.fromkeys([*filter(None, own), *sources, "."]))


def project_needs(python: PythonInterpreter, checkout: Checkout) -> Needs:
    """Return the search path and the build products that the project's own code needs.

    The copy goes first on the search path: an install that is not editable would hide it otherwise.
    """
    inside = source_folders(python, checkout)
    search = ["$PDKS_TOOLS", *(os.path.normpath(f"$PDKS_PROJECT/{folder}") for folder in inside)]
    search += [str(folder) for folder in _user_path() if not _within_project(folder, python, checkout)]
    products = checkout.ignored(*BUILD_PRODUCTS)
    variables = {"PYTHONPATH": os.pathsep.join(search), "PYTHONDONTWRITEBYTECODE": "1"}
    variables["PDKS_CHECKOUTS"] = os.pathsep.join(
        map(str, dict.fromkeys([checkout.root, checkout.main_root]))
    )
    if user_site := next(
        (p for p in python.search_path if p.is_relative_to(Path.home() / ".local/lib")), None
    ):
        variables["PYTHONUSERBASE"] = str(user_site.parents[2])
    return Needs(readable=tuple(products), variables=variables, fingerprint=tuple(map(stamp, products)))


def _user_path() -> list[Path]:
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return [Path(entry).resolve() for entry in entries if entry and os.path.isdir(entry)]


def _within_project(folder: Path, python: PythonInterpreter, checkout: Checkout) -> str | None:
    if any(
        folder.is_relative_to(prefix) and not checkout.root.is_relative_to(prefix)
        for prefix in python.prefixes
    ):
        return None
    root = next((root for root in (checkout.root, checkout.main_root) if folder.is_relative_to(root)), None)
    return folder.relative_to(root).as_posix() if root else None


def _libraries_elsewhere(
    python: PythonInterpreter, site_folders: list[Path], checkout: Checkout
) -> Iterator[Path]:
    """Yield the libraries that lie outside the environment and the project.

    Of other projects installed editable, only the code: their folders may hold secrets and history.
    """
    folders = [
        *_user_path(),
        *python.search_path,
        *_editable_projects(site_folders if python.is_trusted else []),
    ]
    for folder in dict.fromkeys(folders):
        installed = folder in site_folders or any(folder.is_relative_to(prefix) for prefix in python.prefixes)
        if installed or _within_project(folder, python, checkout):
            continue
        for child in sorted(folder.glob("*")):
            is_code = child.suffix in (".py", ".so", ".dist-info") or (child / "__init__.py").exists()
            if is_code and not checkout.root.is_relative_to(child):
                yield child


def _editable_projects(site_folders: list[Path]) -> Iterator[Path]:
    for record in (found for folder in site_folders for found in folder.glob("*.dist-info/direct_url.json")):
        try:
            origin = json.loads(record.read_bytes())
            if origin["dir_info"]["editable"]:
                yield Path(unquote(urlparse(origin["url"]).path))
        except (OSError, ValueError, KeyError, TypeError):
            continue

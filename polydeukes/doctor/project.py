"""Check the machine and the project."""

import platform
import tempfile
from pathlib import Path

import polydeukes
from pdks_core.files import state_folder
from pdks_core.git.repository import Repository
from pdks_core.state import STATE_FOLDER
from pdks_core.text import counted
from pdks_covenant.declarations.examples import failed_examples
from pdks_verify.sandbox.choice import choose_sandbox
from polydeukes.config.discovery import find_name
from polydeukes.config.loading import load
from polydeukes.diagnosis import Diagnosis
from polydeukes.hosts.adapters import in_use


def version(_: Path) -> Diagnosis:
    return Diagnosis("ok", f"pdks {polydeukes.__version__} on Python {platform.python_version()}")


def git(root: Path) -> Diagnosis:
    return Diagnosis("ok", Repository.discover(root).run("version").decode().strip())


def config(root: Path) -> Diagnosis:
    if not find_name(str(root)):
        if in_use(root):
            return Diagnosis("fail", "There is none, so the hooks block every call.", "Run `pdks init`.")
        return Diagnosis("warn", "There is none, so no rule applies.", "Run `pdks init`.")
    loaded = load(str(root))
    if failures := list(map(loaded.describe, failed_examples(loaded.config, loaded.policy))):
        return Diagnosis("fail", "\n".join(failures), "Fix the rule or its example.")
    packs = f", {counted(len(loaded.packs), 'pack')}" if loaded.packs else ""
    return Diagnosis("ok", f"{loaded.source.name}, {counted(len(loaded.policy.rules), 'rule')}{packs}")


def state(root: Path) -> Diagnosis:
    try:
        with tempfile.TemporaryFile(dir=state_folder(root), buffering=0) as file:
            file.write(b"\n")
    except OSError as error:
        cause = f"Cannot write in {STATE_FOLDER}/: {error.strerror or error}."
        return Diagnosis("fail", cause, "Make it a real folder that you can write to.")
    return Diagnosis("ok", f"{STATE_FOLDER}/ is writable")


def sandbox(_: Path) -> Diagnosis:
    with tempfile.TemporaryDirectory(prefix="pdks-doctor-") as folder:
        found = choose_sandbox(Path(folder), Path(folder))
    if found.backend.isolates:
        return Diagnosis("ok", "it starts")
    return Diagnosis("warn", "`pdks verify` has no sandbox here.", found.why_none)

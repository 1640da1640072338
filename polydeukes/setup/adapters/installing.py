"""Implement `pdks adapter HOST init` and `remove`."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.git.repository import GitError, Repository
from polydeukes.config.discovery import find_name
from polydeukes.config.loading import load
from polydeukes.git_hook_files.installing import install_git_hooks
from polydeukes.git_hook_files.removal import forget_program, has_blocks, remove_git_hooks
from polydeukes.git_hooks.answering import has_gates_for
from polydeukes.hosts.adapters import in_use, mentions_us
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.hosts.without_pdks import source_in
from polydeukes.project.places import Project
from polydeukes.setup import flow, scaffold
from polydeukes.setup.adapters.registration import entries, registered, unregistered
from polydeukes.setup.adapters.server_entry import plan_server, plan_server_removal
from polydeukes.setup.adapters.settings import read_as_host, read_settings
from polydeukes.setup.adapters.source import own_source
from polydeukes.setup.skills import Plan, plan_skills

SKILLS = ("discipline-draft",)
INSTALL_PDKS = "Put pdks on PATH, or install it in the project's .venv: see `pdks docs install`."


def install(root: Path, adapter: Adapter, *, with_server: bool = False, source: str = "") -> list[str]:
    path = _own_file(root, adapter, adapter.file)
    before = read_as_host(root, adapter)
    source = source or source_in(before.text) or own_source()
    after = registered(adapter, before, source)
    # Hooks on a broken config would block every step.
    gates: Mapping[str, Any] = load(str(root)).policy.gates if find_name(str(root)) else {}
    edits, said = scaffold.plan(root)
    if after == before:
        said.append(f"skipped {adapter.file} (already registered)")
    else:
        edits[path] = after.text.encode()
        said.append(f"{'updated' if path.exists() else 'created'} {adapter.file}")
        old = {entry.handler["command"] for entry in entries(adapter, before)}
        new = {adapter.command(event, source) for event in adapter.events}
        said += [f"  replaced: {each}" for each in sorted(old - new)]
    skill_edits, about_skills = plan_skills(root, adapter.skills, SKILLS)
    server_edits, about_server = _server_plan(root, adapter, plan_server) if with_server else ({}, [])
    _write(root, edits | skill_edits | server_edits)
    scaffold.write_schema(root)
    return said + about_skills + about_server + _install_git_hooks(root, gates)


def uninstall(root: Path, adapter: Adapter) -> list[str]:
    """Take out one host. The config stays: it holds the project's rules, and serves more than this host."""
    said, project = unregister(root, adapter), Project(os.path.realpath(root))
    if project.top and not in_use(root) and not has_gates_for(project, "pre-commit"):
        said += remove_git_hooks(project, ["pre-commit"])
        said += [] if has_blocks(project) else forget_program(project)
    return said


def unregister(root: Path, adapter: Adapter) -> list[str]:
    """Remove our hooks, skills and server from a host's files."""
    edits, said = _unregistration(root, adapter, adapter.file)
    said = said or [f"skipped {adapter.file} (not registered)"]
    for more, lines in (
        _unregistration(root, adapter, adapter.local_file) if adapter.local_file else ({}, []),
        plan_skills(root, adapter.skills, (*SKILLS, *flow.SKILLS), remove=True),
        _server_plan(root, adapter, plan_server_removal),
    ):
        edits, said = edits | more, said + lines
    _write(root, edits)
    return said


def uninstall_server(root: Path, adapter: Adapter) -> list[str]:
    edits, said = _server_plan(root, adapter, plan_server_removal)
    _write(root, edits)
    return said or [f"skipped {adapter.server_file} (not registered)"]


def warnings(root: Path, adapter: Adapter, *, with_server: bool = False) -> Iterator[str]:
    if not finds_pdks(root):
        yield f"The hooks will not find pdks, and so will block all but reads. {INSTALL_PDKS}"
    for name in [adapter.file, adapter.server_file] if with_server else [adapter.file]:
        with suppress(GitError):
            ignored = ("ls-files", "--others", "--ignored", "--exclude-standard", "--", str(root / name))
            if Repository.discover(root).ask(*ignored):
                yield f"git ignores {name}, so teammates will not get it. Add it with `git add -f`."


def finds_pdks(root: Path) -> bool:
    return bool(shutil.which("pdks") or shutil.which("pdks", path=root / ".venv/bin"))


def _unregistration(root: Path, adapter: Adapter, name: str) -> Plan:
    path = root / name
    # A broken file that never held our hooks is none of our business.
    if not mentions_us(adapter, path):
        return {}, []
    before = read_settings(path)
    after = unregistered(adapter, before)
    if after == before:
        return {}, []
    stays = bool(after.data) or path.is_symlink()
    said = f"{'updated' if stays else 'removed'} {name}"
    return {_own_file(root, adapter, name): after.text.encode() if stays else None}, [said]


def _install_git_hooks(root: Path, gates: Mapping[str, Any]) -> list[str]:
    """Install git's hooks. The host is registered by now, so a failure is only reported."""
    try:
        return [line for line in install_git_hooks(str(root), gates) if not line.startswith("skipped")]
    except PdksError as error:
        return [f"left git's hooks as they are: {error}"]


def _server_plan(root: Path, adapter: Adapter, plan: Callable[[Path, Adapter], Plan]) -> Plan:
    edits, said = plan(root, adapter)
    if edits:
        _own_file(root, adapter, adapter.server_file)
    return edits, said


def _own_file(root: Path, adapter: Adapter, name: str) -> Path:
    path = root / name
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root.resolve()):
        raise PdksError(f"{name} leads out of the project, to {real}.", "Replace the link with a copy.")
    if real.is_relative_to(adapter.home().resolve()) and not root.is_relative_to(adapter.home().resolve()):
        raise PdksError(
            f"{path} holds {adapter.title}'s settings for every project.", "Go to a project's root."
        )
    return path


def _write(root: Path, edits: Mapping[Path, bytes | None]) -> None:
    for path in edits:
        # A rename would replace a read-only file all the same.
        if path.exists() and not os.access(path, os.W_OK):
            raise PdksError(f"{path} is read-only.", "Make it writable. Nothing was changed.")
    try:
        scaffold.write_all(edits)
    finally:
        for path in edits:
            for folder in path.relative_to(root).parents[:-1]:
                with suppress(OSError):
                    (root / folder).rmdir()

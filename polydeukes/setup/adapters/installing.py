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
from polydeukes.hosts.base_adapter import Adapter, PluginAdapter
from polydeukes.hosts.without_pdks import source_in
from polydeukes.project.places import Project
from polydeukes.setup import flow, scaffold
from polydeukes.setup.adapters.plugin_file import read_plugin
from polydeukes.setup.adapters.registration import entries, registered, unregistered
from polydeukes.setup.adapters.server_entry import plan_server, plan_server_removal
from polydeukes.setup.adapters.settings import read_as_host, read_settings
from polydeukes.setup.adapters.source import own_source
from polydeukes.setup.skills import Plan, plan_skills

SKILLS = ("discipline-draft",)
SHARED = "uses it too)"
INSTALL_PDKS = "Put pdks on PATH, or install it in the project's .venv: see `pdks docs install`."


def install(root: Path, adapter: Adapter, *, with_server: bool = False, source: str = "") -> list[str]:
    hook_edits, about_hooks = _registration(root, adapter, source)
    # Hooks on a broken config would block every step.
    gates: Mapping[str, Any] = load(str(root)).policy.gates if find_name(str(root)) else {}
    edits, said = scaffold.plan(root)
    edits, said = edits | hook_edits, said + about_hooks
    skill_edits, about_skills = plan_skills(root, adapter.skills, SKILLS)
    server_edits, about_server = _server_plan(root, adapter, plan_server, edits) if with_server else ({}, [])
    _write(root, edits | skill_edits | server_edits)
    scaffold.write_schema(root)
    return list(dict.fromkeys(said + about_skills + about_server)) + _install_git_hooks(root, gates)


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
    others = [each for each in in_use(root) if each is not adapter]
    skills = plan_skills(root, adapter.skills, (*SKILLS, *flow.SKILLS), remove=True)
    server = _server_plan(root, adapter, plan_server_removal, edits)
    for more, lines in (
        _unregistration(root, adapter, adapter.local_file) if adapter.local_file else ({}, []),
        _unless_shared(skills, adapter.skills, [it for it in others if it.skills == adapter.skills]),
        _unless_shared(
            server, adapter.server_file, [it for it in others if it.server_file == adapter.server_file]
        ),
    ):
        edits, said = edits | more, said + lines
    _write(root, edits)
    # A file that holds both the hooks and the server gets one line.
    is_gone = edits.get(root / adapter.file) is None
    return [line for line in dict.fromkeys(said) if not (is_gone and line == f"updated {adapter.file}")]


def uninstall_server(root: Path, adapter: Adapter) -> list[str]:
    edits, said = _server_plan(root, adapter, plan_server_removal, {})
    _write(root, edits)
    return said or [f"skipped {adapter.server_file} (not registered)"]


def warnings(root: Path, adapter: Adapter, *, with_server: bool = False) -> Iterator[str]:
    if not finds_pdks(root):
        yield f"The hooks will not find pdks, and so will block all but reads. {INSTALL_PDKS}"
    for name in dict.fromkeys([adapter.file, adapter.server_file] if with_server else [adapter.file]):
        with suppress(GitError):
            ignored = ("ls-files", "--others", "--ignored", "--exclude-standard", "--", str(root / name))
            if Repository.discover(root).ask(*ignored):
                yield f"git ignores {name}, so teammates will not get it. Add it with `git add -f`."


def finds_pdks(root: Path) -> bool:
    return bool(shutil.which("pdks") or shutil.which("pdks", path=root / ".venv/bin"))


def _registration(root: Path, adapter: Adapter, source: str) -> Plan:
    path, replaced = _own_file(root, adapter, adapter.file), set[str]()
    if isinstance(adapter, PluginAdapter):
        before = read_plugin(root, adapter)
        after = adapter.plugin(source or source_in(before) or own_source())
    else:
        settings = read_as_host(root, adapter)
        source = source or source_in(settings.text) or own_source()
        before, after = settings.text, registered(adapter, settings, source).text
        replaced = {entry.handler["command"] for entry in entries(adapter, settings)}
        replaced -= {adapter.command(event, source) for event in adapter.events}
    if after == before:
        return {}, [f"skipped {adapter.file} (already registered)"]
    said = f"{'updated' if path.exists() else 'created'} {adapter.file}"
    return {path: after.encode()}, [said, *(f"  replaced: {each}" for each in sorted(replaced))]


def _unless_shared(plan: Plan, name: str, users: list[Adapter]) -> Plan:
    return ({}, [f"kept {name} ({users[0].title} {SHARED}"]) if users and plan[0] else plan


def _unregistration(root: Path, adapter: Adapter, name: str) -> Plan:
    path = root / name
    # A broken file that never held our hooks is none of our business.
    if not mentions_us(adapter, path):
        return {}, []
    if isinstance(adapter, PluginAdapter):
        return {_own_file(root, adapter, name): None}, [f"removed {name}"]
    before = read_settings(path, adapter)
    after = unregistered(adapter, before)
    if after == before:
        return {}, []
    stays = after.data not in ({}, adapter.required_settings) or after.has_comment() or path.is_symlink()
    said = f"{'updated' if stays else 'removed'} {name}"
    return {_own_file(root, adapter, name): after.text.encode() if stays else None}, [said]


def _install_git_hooks(root: Path, gates: Mapping[str, Any]) -> list[str]:
    """Install git's hooks. The host is registered by now, so a failure is only reported."""
    try:
        return [line for line in install_git_hooks(str(root), gates) if not line.startswith("skipped")]
    except PdksError as error:
        return [f"left git's hooks as they are: {error}"]


def _server_plan(
    root: Path,
    adapter: Adapter,
    plan: Callable[[Path, Adapter, bytes | None], Plan],
    earlier: Mapping[Path, bytes | None],
) -> Plan:
    """Plan on top of the earlier edits, as one file may hold both the hooks and the servers."""
    edits, said = plan(root, adapter, earlier.get(root / adapter.server_file))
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

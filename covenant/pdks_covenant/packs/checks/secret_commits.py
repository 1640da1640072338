"""Check whether git would be given a secret."""

from __future__ import annotations

import os
import re

from pdks_core.redaction import Redactor
from pdks_covenant.packs.ignoring import changed_ignore_files, ignored_with
from pdks_covenant.packs.inventory import Inventory
from pdks_covenant.packs.names import listed
from pdks_covenant.packs.secrets import is_fixture, is_secret, text_of, with_secret_names
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.packs.repository import RepositoryState
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step

# Made-up keys, and the two kinds that are often meant to be public.
_HARMLESS = r"(?i:example|fake|dummy|sample|placeholder|xxxx|0000|1234)|eyJ|AIza"
_MOST_FILES, _LARGEST = 300, 300_000


def added_secrets(scene: Scene, step: Step) -> str:
    """Name the secret files that would be staged or committed for the first time."""
    state = scene.state_for(step.command, follows=step.command.words[1] == "commit")
    if state is None:
        return ""
    paths = with_secret_names(scene, [f"{state.top}/{name}" for name in _taken(step, state)])
    if texts := changed_ignore_files(scene, step.command):
        paths = _taken_after(scene, step, state, texts, paths)
    if step.command.words[1] != "commit":
        known = [word for word in step.operands if is_known(word)]
        paths += [scene.path_of(word, step.command) for word in known]
        if step.options.has("--force"):
            ignored = state.ask(
                "ls-files", "-z", "--others", "--full-name", "--", *known, cwd=step.command.cwd
            )
            paths += with_secret_names(scene, [f"{state.top}/{name}" for name in ignored])
    inventory, secrets = Inventory(scene, None), [it for it in dict.fromkeys(paths) if is_secret(scene, it)]
    new = (it for it in secrets if not state.ask("ls-tree", "HEAD", "--", os.path.relpath(it, state.top)))
    kept = (
        it for it in new if not is_fixture(scene, it) and not inventory.is_disposable(os.path.dirname(it))
    )
    return listed(map(scene.shown, kept), "file")


def _taken(step: Step, state: RepositoryState) -> set[str]:
    changes, options, cwd = state.changes, step.options, step.command.cwd
    if step.command.words[1] == "commit":
        if step.operands:
            return state.matching(changes.tracked, step.operands, cwd)
        return changes.tracked if options.has("--all") else changes.staged
    return state.matching(changes.untracked, step.operands, cwd) if _adds_new_files(step) else set()


def _adds_new_files(step: Step) -> bool:
    is_adding = step.command.words[1] != "commit" and (step.operands or step.options.has("--all"))
    return bool(is_adding) and not step.options.has("--update --patch")


def _taken_after(
    scene: Scene, step: Step, state: RepositoryState, texts: dict[str, str], taken: list[str]
) -> list[str]:
    """Return the files with a secret name that the step takes, once the ignore files have these texts."""
    listing, prefix = ("ls-files", "-z", "--others", "--full-name", "--"), f"{state.top}/"
    new = with_secret_names(scene, [prefix + name for name in state.ask(*listing)])
    if new and _adds_new_files(step):
        pathspecs = step.operands if all(map(is_known, step.operands)) else []
        covered = set(state.ask(*listing, *pathspecs or [":/"], cwd=step.command.cwd))
        taken = [*taken, *(path for path in new if path.removeprefix(prefix) in covered)]
    ignored = ignored_with(state, texts, [path.removeprefix(prefix) for path in new]) if taken else set()
    return [path for path in taken if path.removeprefix(prefix) not in ignored]


def added_keys(scene: Scene, step: Step) -> str:
    """Name the new lines of a commit that hold a private key, or a token of a known form."""
    state = scene.state_for(step.command)
    names = sorted(_taken(step, state))[:_MOST_FILES] if state else []
    return listed((place for name in names if state for place in _keys_in(scene, state, name)), "line")


def _keys_in(scene: Scene, state: RepositoryState, name: str) -> Iterator[str]:
    path = os.path.join(state.top, name)
    if is_fixture(scene, path) or not os.path.isfile(path) or os.path.getsize(path) > _LARGEST:
        return
    text = text_of(path) or ""
    masked = Redactor({}).certain(text)
    before = set(state.ask("cat-file", "blob", f"HEAD:{name}")) if masked != text else set()
    for number, (line, shown) in enumerate(zip(text.splitlines(), masked.splitlines(), strict=False), 1):
        if line != shown and line not in before and not re.search(_HARMLESS, line):
            yield f"{scene.shown(path)}:{number}"

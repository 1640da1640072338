"""Check whether git would be given a secret."""

from __future__ import annotations

import os
import re

from pdks_core.redaction import Redactor
from pdks_covenant.packs.inventory import Inventory
from pdks_covenant.packs.names import listed
from pdks_covenant.packs.secrets import is_fixture, is_secret, text_of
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
    paths = [os.path.join(state.top, name) for name in sorted(_taken(step, state))]
    if step.command.words[1] != "commit":
        known = [word for word in step.operands if is_known(word)]
        paths += [scene.path_of(word, step.command) for word in known]
        if step.options.has("--force"):
            ignored = state.ask(
                "ls-files", "-z", "--others", "--full-name", "--", *known, cwd=step.command.cwd
            )
            paths += [os.path.join(state.top, name) for name in ignored]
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
    is_adding = (step.operands or options.has("--all")) and not options.has("--update --patch")
    return state.matching(changes.untracked, step.operands, cwd) if is_adding else set()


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

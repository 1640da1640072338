"""Find the dependencies that a change pins to another version than the one that its tests run with."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pdks_core.git.objects import Tree
from pdks_verify.environment.checkout import Checkout
from pdks_verify.environment.pins import Pin, holds_pins, pins_in
from pdks_verify.environment.toolchain import Toolchain
from pdks_verify.file_kinds import is_product, is_tooling


@dataclass(frozen=True)
class Outdated:
    """A pin of the change that the installed version does not meet."""

    path: str
    pin: Pin
    installed: str | None
    is_for_product: bool


def outdated_installs(checkout: Checkout, toolchains: Sequence[Toolchain]) -> Iterator[Outdated]:
    """Yield each package once."""
    snapshot, seen = checkout.snapshot, set()
    changes = (it for it in snapshot.changes if it.new_path and holds_pins(it.path))
    for change in (it for it in changes if is_product(it.path) and not is_tooling(it.path)):
        now = _pins(snapshot.head, change.path)
        for pin in sorted(now - _pins(snapshot.base, change.old_path or "")):
            versions = (it.installed_version(pin, checkout) for it in toolchains)
            installed = next((version for version in versions if version is not None), None)
            if _package(pin) not in seen and not _is_met(checkout, pin, installed, now):
                seen.add(_package(pin))
                is_for_product = pin.is_for_product or _is_named_for_product(snapshot.head, change.path, pin)
                yield Outdated(change.path, pin, installed, is_for_product)


def _is_met(checkout: Checkout, pin: Pin, installed: str | None, all_pins: set[Pin]) -> bool:
    if installed is not None:
        # A lock file lists one version for each Python or platform.
        return any(other.allows(installed) for other in all_pins if _package(other) == _package(pin))
    # Yarn can do without node_modules, and then we cannot see what it has.
    is_unseen = pin.registry == "npm" and not checkout.ignored("node_modules")
    return is_unseen or pin.is_optional or not pin.is_for_product


def _package(pin: Pin) -> tuple[str, str, str]:
    return pin.registry, pin.folder, pin.name


def _pins(tree: Tree, path: str) -> set[Pin]:
    return pins_in(path, tree.text(path) or "")


def _is_named_for_product(head: Tree, lock: str, pin: Pin) -> bool:
    manifests = (
        posixpath.join(posixpath.dirname(lock), "pyproject.toml"),
        posixpath.join(pin.folder, "package.json"),
    )
    return any(
        other.is_for_product and _package(other) == _package(pin)
        for path in manifests
        for other in _pins(head, path)
    )

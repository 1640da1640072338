"""Load the hosts' adapters, and find those that a project has registered."""

from contextlib import suppress
from pathlib import Path

from pdks_core.errors import PdksError
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.hosts.registry import HOSTS, load_part


def all_adapters() -> list[Adapter]:
    return list(map(adapter_for, HOSTS))


def adapter_for(name: str) -> Adapter:
    if name not in HOSTS:
        from pdks_core.sections import nearest

        raise PdksError(f"There is no adapter for `{name}`.", nearest(name, list(HOSTS), "hosts"))
    adapter: Adapter = load_part(name, "adapter").ADAPTER
    return adapter


def in_use(root: Path) -> list[Adapter]:
    """List the adapters whose hooks the project has.

    It goes by text, so a file that is no longer JSON counts.
    """
    return [
        adapter
        for adapter in all_adapters()
        if any(mentions_us(adapter, root / name) for name in (adapter.file, adapter.local_file) if name)
    ]


def mentions_us(adapter: Adapter, path: Path) -> bool:
    with suppress(OSError):
        # Without its escapes, and without the zero bytes of UTF-16.
        return adapter.is_our_command(path.read_bytes().translate(None, b"\\\0").decode(errors="replace"))
    return False

"""Import our own modules straight from their cached bytecode.

A hook imports about a hundred small modules, and Python's search for them costs more than running them.
Whatever has no fresh bytecode in the usual place is left to that search.
"""

from __future__ import annotations

import marshal
import os
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import MAGIC_NUMBER, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

_OURS = ("polydeukes.", "pdks_core.", "pdks_covenant.", "pdks_memory.")
_SUFFIX = f".{sys.implementation.cache_tag}.pyc"
_HEADER_SIZE = 16
# PEP 552: Python itself never compares such bytecode with its source.
_UNCHECKED = MAGIC_NUMBER + b"\1\0\0\0"


def install() -> None:
    if not (sys.flags.optimize or sys.pycache_prefix):
        sys.meta_path.insert(0, BytecodeFinder())


class BytecodeFinder:
    """Finds one of our modules with one look at its source and one read."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith(_OURS):
            return None
        last = name.rpartition(".")[2]
        if spec := _spec(name, path[0], last):
            return spec
        folder = f"{path[0]}{os.sep}{last}"
        if spec := _spec(name, folder, "__init__"):
            spec.submodule_search_locations = [folder]
        return spec


class _BytecodeLoader(SourceFileLoader):
    bytecode: bytes

    def exec_module(self, module: ModuleType) -> None:
        exec(marshal.loads(self.bytecode), module.__dict__)


def _spec(name: str, folder: str, stem: str) -> ModuleSpec | None:
    source, cached = f"{folder}{os.sep}{stem}.py", f"{folder}{os.sep}__pycache__{os.sep}{stem}{_SUFFIX}"
    try:
        with open(cached, "rb", buffering=0) as file:
            data = file.read()
        if not data.startswith(_UNCHECKED) and not data.startswith(_header_for(source)):
            return None
    except OSError:
        return None
    loader = _BytecodeLoader(name, source)
    loader.bytecode = data[_HEADER_SIZE:]
    spec = ModuleSpec(name, loader, origin=source)
    spec.has_location, spec.cached = True, cached
    return spec


def _header_for(source: str) -> bytes:
    """Return the header of fresh bytecode: no flags, and then the source's time and size."""
    status = os.stat(source)
    stamp = (int(status.st_mtime) & 0xFFFFFFFF) << 32 | (status.st_size & 0xFFFFFFFF) << 64
    return MAGIC_NUMBER + stamp.to_bytes(12, "little")

"""Loads tree-sitter-bash without its Python wrappers, whose imports cost more than the whole analysis."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from tree_sitter import Language, Parser

_loaded: list[tuple[type[Parser], Language]] = []


def bash_parser() -> Parser:
    """A new parser each time, because threads cannot share one."""
    if not _loaded:
        library = _extension_of("tree_sitter")
        _loaded.append((library.Parser, library.Language(_extension_of("tree_sitter_bash").language())))
    parser, language = _loaded[0]
    return parser(language)


def _extension_of(package: str) -> ModuleType:
    from importlib.machinery import PathFinder

    name = package + "._binding"
    if name in sys.modules:
        return sys.modules[name]
    outer = PathFinder.find_spec(package)
    spec = PathFinder.find_spec(name, outer.submodule_search_locations) if outer else None
    try:
        if spec and spec.loader and (module := spec.loader.create_module(spec)):
            spec.loader.exec_module(module)
            # A later plain import must find this copy, or its types would differ from ours.
            sys.modules[name] = module
            return module
    except ImportError:
        pass
    return __import__(package)

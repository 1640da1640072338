"""Load tree-sitter-bash without its Python wrappers, whose imports cost more than the whole analysis."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType

    from tree_sitter import Language, Parser

_loaded: list[tuple[type[Parser], Language]] = []


def bash_parser() -> Parser:
    """Return a new parser each time, because threads cannot share one."""
    if not _loaded:
        library = _extension_of("tree_sitter")
        _loaded.append((library.Parser, library.Language(_extension_of("tree_sitter_bash").language())))
    parser, language = _loaded[0]
    return parser(language)


def _extension_of(package: str) -> ModuleType:
    name = package + "._binding"
    if name in sys.modules:
        return sys.modules[name]
    try:
        outer = _spec(package, None)
        spec = _spec(name, outer.submodule_search_locations) if outer else None
        if spec and spec.loader and (module := spec.loader.create_module(spec)):
            spec.loader.exec_module(module)
            # A later plain import must find this copy, or its types would differ from ours.
            sys.modules[name] = module
            return module
    except (ImportError, AttributeError):
        pass
    return __import__(package)


def _spec(name: str, folders: list[str] | None) -> ModuleSpec | None:
    return next(filter(None, (finder.find_spec(name, folders) for finder in sys.meta_path)), None)

"""The values that Python code builds paths from. Strings, lists and booleans stand for themselves."""

from __future__ import annotations

import os

from pdks_covenant.shell.disk import FILE, FOLDER
from pdks_covenant.shell.globs import matching_paths
from pdks_covenant.shell.state import State
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.shell.call import ProgramCall


class Name:
    """Something imported or built in, by its dotted name."""

    def __init__(self, dotted: str) -> None:
        self.dotted = dotted


class FolderListing(list[object]):
    """Names read from the disk."""


class Walk:
    """The value of `os.walk`."""

    def __init__(self, top: str) -> None:
        self.top = top

    def steps(self, call: ProgramCall) -> Iterator[object]:
        """Yield the walk's steps lazily, because the loop may prune the list of folders."""
        queue = [self.top]
        for word in queue:
            path = call.path(word)
            entries = call.disk.entries(path) if path else [(UNKNOWN, FILE)]
            folders: list[object] = [name for name, kind in entries if kind == FOLDER]
            yield [word, folders, FolderListing(name for name, kind in entries if kind != FOLDER)]
            queue += [os.path.join(word, text_of(name)) for name in folders]


class Path:
    """The value of a `pathlib.Path`."""

    def __init__(self, *pieces: object) -> None:
        self.text = os.path.join(*map(text_of, pieces or ["."])).rstrip("/") or "/"


def text_of(value: object) -> str:
    if isinstance(value, Path):
        return value.text
    return value if isinstance(value, str) else str(value) if type(value) is int else UNKNOWN


def _glob(call: ProgramCall, pattern: str, *, hidden: bool) -> list[str]:
    if call.path(pattern) is None:
        return [UNKNOWN]
    state = State(call.cwd, {})
    state.options = frozenset(["globstar", "dotglob"] if hidden else ["globstar"])
    return matching_paths(pattern, state, call.disk)


def _is_there(call: ProgramCall, word: str, test: str) -> object:
    kind = call.kind(word)
    if call.path(word) is None or not (kind or call.disk.is_settled):
        return UNKNOWN
    return kind == FILE if "file" in test else kind == FOLDER if "dir" in test else bool(kind)


def function_value(call: ProgramCall, name: str, args: list[object]) -> object:
    first = text_of(args[0]) if args else "."
    if name in ("pathlib.Path", "pathlib.PosixPath"):
        return Path(*args)
    if name in ("os.path.join", "str", "os.fspath", "os.path.abspath", "os.path.realpath"):
        return Path(*args).text if name == "os.path.join" else first
    if name in ("os.getcwd", "pathlib.Path.cwd", "pathlib.Path.home"):
        folder = call.state.text_of("HOME") if name.endswith("home") else call.cwd or UNKNOWN
        return folder if name == "os.getcwd" else Path(folder)
    if name == "os.path.expanduser":
        return call.state.text_of("HOME") + first[1:] if f"{first}/".startswith("~/") else first
    if name in ("glob.glob", "glob.iglob"):
        return FolderListing(_glob(call, first, hidden=False))
    if name == "os.listdir" and (path := call.path(first)):
        return FolderListing(entry for entry, _ in call.disk.entries(path))
    if name == "os.walk":
        return Walk(first)
    if name in ("os.path.dirname", "os.path.basename") and is_known(first):
        return os.path.split(first)[name == "os.path.basename"]
    if name in ("os.path.exists", "os.path.isfile", "os.path.isdir"):
        return _is_there(call, first, name)
    return args[0] if name in ("sorted", "list", "set", "tuple", "reversed") and args else UNKNOWN


def path_attribute(path: Path, name: str) -> object:
    folder, base = os.path.split(path.text)
    stem, suffix = os.path.splitext(base)
    known = {
        "parent": Path(folder or "."),
        "name": base,
        "stem": stem,
        "suffix": suffix,
        "parts": path.text.split("/"),
    }
    return known.get(name, UNKNOWN) if is_known(path.text) else UNKNOWN


def path_method_value(call: ProgramCall, path: Path, name: str, args: list[object]) -> object:
    first = text_of(args[0]) if args else "*"
    if name in ("resolve", "absolute", "expanduser"):
        return Path(function_value(call, "os.path.expanduser", [path]))
    if name in ("joinpath", "with_name"):
        return Path(path if name == "joinpath" else path_attribute(path, "parent"), *args)
    if name == "with_suffix":
        return Path(os.path.splitext(path.text)[0] + first)
    if name in ("glob", "rglob", "iterdir"):
        pattern = Path(path, "**/" + first if name == "rglob" else first).text
        return FolderListing(Path(word.removeprefix("./")) for word in _glob(call, pattern, hidden=True))
    return _is_there(call, path.text, name) if name in ("exists", "is_file", "is_dir") else UNKNOWN


def string_method_value(text: str, name: str, args: list[object]) -> object:
    if name in ("startswith", "endswith") and len(args) == 1 and isinstance(args[0], list):
        answers = [string_method_value(text, name, [choice]) for choice in args[0]]
        return True if True in answers else UNKNOWN if UNKNOWN in answers else False
    words = [text_of(value) for value in args]
    if not is_known(text + "".join(words)) or len(text + "".join(words)) > 1_000:
        return UNKNOWN
    if name in ("startswith", "endswith", "removeprefix", "removesuffix") and len(words) == 1:
        return getattr(text, name)(*words)
    if name == "format" and text.count("{") == text.count("{}") == text.count("}") == len(words):
        return text.format(*words)
    if (name, len(words)) in (("replace", 2), ("strip", 0), ("lower", 0), ("split", 0)):
        return getattr(text, name)(*words)
    return UNKNOWN

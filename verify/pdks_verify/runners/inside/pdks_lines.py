"""Record which of the changed statements run.

A changed file is compiled with a mark before each of them, so all other code keeps its speed. Every Python
that a test starts loads this module, so it imports only what is built into the interpreter.
"""

from __future__ import annotations

import _ast
import builtins
import os
import sys
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PROJECT = os.environ.get("PDKS_PROJECT", "")
RESULTS = os.environ.get("PDKS_RESULTS", "")
_FUNCTIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef)
_RECORD, _FLAGS = os.path.join(RESULTS, "lines.txt"), os.O_WRONLY | os.O_CREAT | os.O_APPEND
# Tests patch these, and we write while their patches are in place.
_open, _write, _close, _abspath = os.open, os.write, os.close, os.path.abspath

_wanted: dict[str, tuple[int, set[int]]] = {}
"""By absolute path, the file's number in the plan and the lines to measure."""
_marked_code: list[Any] = []
_recorded: set[str] = set()


class _Hits(dict):  # type: ignore[type-arg]
    """The statements that ran since the current test began. Looking one up is what records it."""

    def __missing__(self, place: str) -> None:
        self[place] = None
        _record(f"ran {place}")


hits = _Hits()


def start() -> None:
    with open(os.path.join(RESULTS, "wanted-lines.txt"), encoding="ascii") as file:
        for number, row in enumerate(file):
            path, *lines = row.split()
            _wanted[os.path.join(PROJECT, os.fsdecode(bytes.fromhex(path)))] = number, set(map(int, lines))
    vars(builtins)["__pdks_ran__"] = hits
    get_code = SourceFileLoader.get_code

    def get_marked_code(loader: Any, name: str) -> Any:
        is_plain = type(loader).source_to_code is SourceFileLoader.source_to_code
        return _compile(loader) if is_plain and _abspath(loader.path) in _wanted else get_code(loader, name)

    SourceFileLoader.get_code = get_marked_code  # type: ignore[method-assign, assignment]
    sys.addaudithook(_trace_unmarked_code)


def _record(row: str) -> None:
    """Write at once and keep no file open: a test may fork, close every descriptor or be killed."""
    if row not in _recorded:
        _recorded.add(row)
        try:
            descriptor = _open(_RECORD, _FLAGS, 0o666)
            _write(descriptor, f"{row}\n".encode())
            _close(descriptor)
        except OSError:
            _recorded.discard(row)


def _record_load(number: int, lines: set[int]) -> None:
    _record(" ".join(map(str, ("loaded", number, *sorted(lines)))))


def _parse(source: str | bytes, path: str) -> Any:
    return compile(source, path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)


def _compile(loader: Any) -> Any:
    number, wanted = _wanted[_abspath(loader.path)]
    _record_load(number, set())
    tree = _parse(loader.get_data(loader.path), loader.path)
    marked: set[int] = set()
    pending: list[Any] = [tree]
    while pending:
        node = pending.pop()
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            children = getattr(node, field, [])
            pending += children
            children[:] = [it for child in children for it in _with_mark(child, number, wanted, marked)]
    _record_load(number, marked)
    _marked_code.append(compile(tree, loader.path, "exec", dont_inherit=True))
    return _marked_code[-1]


def _with_mark(node: Any, number: int, wanted: set[int], marked: set[int]) -> list[Any]:
    if not isinstance(node, _ast.stmt):
        return [node]
    line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    is_one_line_function = isinstance(node, _FUNCTIONS) and node.body[0].lineno == line
    if line not in wanted or is_one_line_function:
        return [node]
    marked.add(line)
    mark = _parse(f"__pdks_ran__['{number} {line}']", "").body[0]
    parts = [mark]
    for part in parts:
        part.lineno = part.end_lineno = line
        parts += [child for child in vars(part).values() if isinstance(child, _ast.expr)]
    return [mark, node]


def _trace_unmarked_code(event: str, arguments: tuple[Any, ...]) -> None:
    """Fall back on the slower trace function for a file that is run as a script or by another loader."""
    if event != "exec":
        return
    code = arguments[0]
    name = getattr(code, "co_filename", "<")
    if name.startswith("<") or _abspath(name) not in _wanted or code in _marked_code:
        return
    number, wanted = _wanted[_abspath(name)]
    if sys.gettrace() not in (None, _on_call):
        _record(f"hidden {number}")
        return
    import threading

    _record_load(number, wanted)
    _wanted[name] = number, wanted
    threading.settrace(_on_call)
    sys.settrace(_on_call)


def _on_call(frame: Any, event: str, argument: Any) -> Any:
    return _on_line if frame.f_code.co_filename in _wanted else None


def _on_line(frame: Any, event: str, argument: Any) -> Any:
    number, wanted = _wanted[frame.f_code.co_filename]
    if event == "line" and frame.f_lineno in wanted:
        hits[f"{number} {frame.f_lineno}"]
    return _on_line

"""Record what one test file does to the project: lines run, files read and written, arguments passed."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from types import FrameType
from typing import Any

from pdks_record import PROJECT, ResultWriter, relative

TEST_FILE = os.environ.get("PDKS_TRACE", "")
_IS_FUNCTION = 0x1
_MOST_ARGUMENTS = 200
_PLAIN_TYPES = (type(None), bool, int, float, str, bytes, list, tuple, dict, set)
# These read source on a test's behalf, to import it or to print a traceback.
_MACHINERY = ("<frozen importlib", "_pytest", "traceback.py", "warnings.py", "hypothesis", "doctest.py")

_paths: dict[str, str | None] = {}
_lines: dict[str, set[int]] = {}
_files: dict[str, set[str]] = {"data_read": set(), "source_read": set(), "written": set()}
_arguments: list[dict[str, Any]] = []


def start() -> None:
    record = ResultWriter("trace")
    atexit.register(_save, record)
    sys.addaudithook(_on_event)
    resume()


def resume() -> None:
    """Set the trace function again, since a coverage plugin may have taken it."""
    threading.settrace(_on_call)
    sys.settrace(_on_call)


def _path_of(frame: FrameType) -> str | None:
    name = frame.f_code.co_filename
    if name not in _paths:
        _paths[name] = None if name.startswith("<") else relative(os.path.join(PROJECT, name))
    return _paths[name]


def _on_call(frame: FrameType, event: str, argument: Any) -> Any:
    path = _path_of(frame)
    if path is None:
        return None
    lines = _lines.setdefault(path, set())
    if not frame.f_code.co_flags & _IS_FUNCTION and path != TEST_FILE:
        return None
    if path != TEST_FILE and frame.f_back and _path_of(frame.f_back) == TEST_FILE:
        _note_arguments(frame, path)

    def on_line(frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_lineno:
            lines.add(frame.f_lineno)
        return on_line

    return on_line(frame, event, argument)


def _note_arguments(frame: FrameType, path: str) -> None:
    code = frame.f_code
    for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
        value = frame.f_locals.get(name, ...)
        if type(value) in _PLAIN_TYPES and len(_arguments) < _MOST_ARGUMENTS:
            found = {"path": path, "line": frame.f_lineno, "name": name, "type": type(value).__name__}
            number = value if type(value) in (int, float) and abs(value) < 1e300 else None
            _arguments.append({**found, "number": number, "empty": hasattr(value, "__len__") and not value})


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
        path = relative(os.path.abspath(os.fsdecode(arguments[0])))
        if path is None:
            return
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            _files["written"].add(path)
        elif not path.endswith((".py", ".pyc")):
            _files["data_read"].add(path)
        elif path != TEST_FILE and _test_is_asking():
            _files["source_read"].add(path)
    elif event == "subprocess.Popen" and _test_is_asking():
        words = " ".join(map(str, arguments[1])).split()
        if {"git", "grep", "cat", "sed", "awk"} & {os.path.basename(word) for word in words[:3]}:
            _files["source_read"].add(f"the output of `{' '.join(words)[:60]}`")


def _test_is_asking() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if any(part in frame.f_code.co_filename for part in _MACHINERY) and _path_of(frame) is None:
            return False
        if _path_of(frame) is not None:
            return _path_of(frame) == TEST_FILE
        frame = frame.f_back
    return False


def _save(record: ResultWriter) -> None:
    sys.settrace(None)
    lines = {path: sorted(numbers) for path, numbers in list(_lines.items())}
    record.add(lines=lines, arguments=_arguments, **{kind: sorted(paths) for kind, paths in _files.items()})

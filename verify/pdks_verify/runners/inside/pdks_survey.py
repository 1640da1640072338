"""Record, test by test, the marked lines that ran and the calls that led there. Also a pytest plugin."""

from __future__ import annotations

import os
import time
from typing import Any

import pdks_calls
import pdks_marks
from pdks_record import ResultWriter

# Tests patch the clock.
_now = time.perf_counter
_state: dict[str, Any] = {"given": {}, "since": _now()}


def start() -> None:
    _state["first"] = set(pdks_marks.install(pdks_calls.on_entry)["first"])


def after_test(test: dict[str, Any]) -> None:
    if "record" not in _state:
        _state["record"] = ResultWriter("survey")
    lines: dict[str, list[int]] = {}
    for path, line in sorted(pdks_marks.hits):
        lines.setdefault(path, []).append(line)
    calls = pdks_calls.take()
    if lines:
        known = {name: test[name] for name in ("id", "file", "name", "outcome")}
        seconds = _now() - _state["since"]
        _state["record"].add(test=known, seconds=seconds, lines=lines, given=_state["given"], calls=calls)
    pdks_marks.hits.clear()
    _state.update(given={}, since=_now())


def pytest_configure() -> None:
    # A Python that a test starts is not surveyed.
    os.environ.pop("PDKS_SURVEY", None)


def pytest_collection_modifyitems(items: list[Any]) -> None:
    def name_of(item: Any) -> str:
        return ".".join(item.nodeid.partition("[")[0].split("::")[1:])

    items.sort(key=lambda item: name_of(item) not in _state["first"])
    pdks_marks.hits.clear()
    _state["since"] = _now()


def pytest_runtest_call(item: Any) -> None:
    spelled = {name: pdks_calls.literal(value) for name, value in getattr(item, "funcargs", {}).items()}
    _state["given"] = {name: source for name, source in spelled.items() if source}

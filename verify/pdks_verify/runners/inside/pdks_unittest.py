"""Make unittest's text runner record every test."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Iterator
from typing import Any
from unittest.result import TestResult
from unittest.runner import TextTestRunner
from unittest.suite import TestSuite

_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def install() -> None:
    run: Any = TextTestRunner.run

    def recorded_run(runner: Any, suite: Any) -> Any:
        import pdks_record

        record = pdks_record.begin_session()
        if record is None:
            return run(runner, suite)
        only = pdks_record.selection()
        if only is not None:
            named = ((test, _identify(test)) for test in _flatten(suite))
            wanted = [test for test, it in named if it["id"] in only or it["file"] in only or not it["name"]]
            suite = TestSuite(wanted)
        runner.failfast = False
        result = runner._makeResult()
        for method, outcome in _OUTCOMES.items():
            setattr(result, method, _recording(result, method, outcome, record))
        runner._makeResult = lambda: result
        pdks_record.before_test()
        run(runner, suite)
        record.add(session="end")
        return result

    TextTestRunner.run = recorded_run  # type: ignore[method-assign, assignment]


def _recording(result: TestResult, method: str, outcome: str, record: Any) -> Any:
    import pdks_record

    original = getattr(result, method)

    def add(test: Any, *details: Any) -> None:
        error = details[-1] if details and outcome == "failed" else None
        if error:
            detail = "".join(traceback.format_exception(*error))[-4000:]
            failure = pdks_record.describe(error[1])
            if type(test).__name__ == "_FailedTest":
                # The loader keeps only the text of what went wrong.
                failure = {"message": str(error[1]).strip().splitlines()[-1]}
            record.add(**_identify(test), outcome=outcome, detail=detail, **failure)
        elif method != "addSubTest":
            reason = str(details[0])[:300] if method == "addSkip" else ""
            record.add(**_identify(getattr(test, "test_case", test)), outcome=outcome, message=reason)
        original(test, *details)

    return add


def _flatten(suite: Any) -> Iterator[Any]:
    if isinstance(suite, TestSuite):
        for member in suite:
            yield from _flatten(member)
    else:
        yield suite


def _identify(test: Any) -> dict[str, str]:
    kind = type(test)
    if kind.__name__ in ("_FailedTest", "ModuleSkipped"):
        file = _file_of(test._testMethodName)
        return {"id": file, "file": file, "name": ""}
    if kind.__name__ == "_ErrorHolder":
        step, _, owner = test.id().rstrip(")").partition(" (")
        file = _file_of(owner if owner in sys.modules else owner.rpartition(".")[0])
        return {"id": f"{file}::{owner.rpartition('.')[2]}::{step}", "file": file, "name": ""}
    if kind.__module__ == "doctest":
        return {"id": f"doctest::{test.id()}", "file": "", "name": test.id()}
    file, name = _file_of(kind.__module__), getattr(test, "_testMethodName", test.id())
    return {"id": f"{file}::{kind.__name__}::{name}", "file": file, "name": name}


def _file_of(module: str) -> str:
    import pdks_record

    loaded = getattr(sys.modules.get(module), "__file__", None)
    guesses = (os.path.join(folder, *module.split(".")) + ".py" for folder in sys.path)
    named = (name for name in sys.argv if name.endswith(module + ".py"))
    found = loaded or next(filter(os.path.exists, [*guesses, *named]), module)
    return pdks_record.relative(os.path.abspath(found)) or module

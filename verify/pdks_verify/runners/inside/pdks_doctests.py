"""Run the examples of one docstring or document at a time, and report the first that fails."""

from __future__ import annotations

import ast
import doctest
import math
import os
import re
import traceback
from importlib import import_module
from typing import Any

from pdks_questions import OutOfTime, answer_each

# A project may set any of these for its own runs, so none of them may decide.
_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
_NUMBER = re.compile(r"(\d+\.\d+)")


class LenientChecker(doctest.OutputChecker):
    """Accepts an output that differs from the example's only in form."""

    def check_output(self, want: str, got: str, optionflags: int) -> bool:
        if not want or super().check_output(want, got, optionflags):
            return True
        return _is_same_value(want, got) or _is_same_when_rounded(want, got)


def _is_same_value(want: str, got: str) -> bool:
    """Return whether two outputs show the same value.

    Quotes, a comment and the order of a set are no part of a result.
    """
    try:
        return bool(ast.literal_eval(want.strip()) == ast.literal_eval(got.strip()))
    except (SyntaxError, ValueError, TypeError):
        return re.sub(r"0x\w+", "", want).split() == re.sub(r"0x\w+", "", got).split()


def _is_same_when_rounded(want: str, got: str) -> bool:
    wanted, found = _NUMBER.split(want), _NUMBER.split(got)
    return wanted[::2] == found[::2] and all(
        math.isclose(float(a), float(b), abs_tol=0.5 * 10 ** -len(a.partition(".")[2]))
        for a, b in zip(wanted[1::2], found[1::2])
    )


def run_examples(question: dict[str, Any]) -> dict[str, Any]:
    names = vars(import_module(question["module"])) if question["module"] else {"__name__": "__main__"}
    test = doctest.DocTestParser().get_doctest(question["text"], dict(names), "example", "example", 0)
    try:
        doctest.DebugRunner(LenientChecker(), verbose=False, optionflags=_FLAGS).run(test)
    except doctest.DocTestFailure as failure:
        return {"result": "wrong", "example": test.examples.index(failure.example), "got": failure.got}
    except doctest.UnexpectedException as failure:
        _, error, trace = failure.exc_info
        if isinstance(error, OutOfTime):
            raise error from None
        files = [frame.filename for frame in traceback.extract_tb(trace)]
        return {
            "result": "raised",
            "example": test.examples.index(failure.example),
            "got": "".join(traceback.format_exception_only(type(error), error)),
            "classes": [kind.__name__ for kind in _classes_in_chain(error)],
            "is_from_the_project": any(it.startswith(os.environ["PDKS_PROJECT"]) for it in files[1:]),
        }
    return {"result": "passed"}


def _classes_in_chain(error: BaseException | None) -> list[type]:
    found: list[type] = []
    while error is not None and len(found) < 100:
        found += type(error).__mro__
        error = error.__cause__ or error.__context__
    return found


if __name__ == "__main__":
    answer_each(run_examples)

"""Read what a Rust test program prints. Its JSON form needs a nightly compiler."""

import re
from dataclasses import dataclass
from typing import Literal

from pdks_verify.runners.compared import compare
from pdks_verify.runners.report import Compared

_ITEM = r"[\w:#]+|\S[^\n]*? - [^\n]*?\(line \d+\)"
_VERDICT = re.compile(
    rf"test ({_ITEM})(?: - should panic| - compile fail| - compile)? \.\.\. (ok$|FAILED|ignored|bench:)?",
    re.MULTILINE,
)
_START = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_SUMMARY = re.compile(
    r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured", re.MULTILINE
)
_CAPTURED = re.compile(r"^---- (.+) stdout ----$", re.MULTILINE)
_OVERFLOW = re.compile(r"^thread '([\w:#]+)'.* has overflowed its stack", re.MULTILINE)
_PANIC = re.compile(
    r"^thread '.*panicked at (?:'(?s:(.*?))', \S+$|.*:\n(?s:(.*?))(?=^stack backtrace:|^note: run with|\Z))",
    re.MULTILINE,
)
_SIDES = re.compile(r"left == right.*\n  left: `?(.*?)(?:`,)?\n right: `?(.*?)`?$", re.MULTILINE)
_ERROR = re.compile(r"^(?:error(?:\[E\d+\])?|Error|note): (?!run with|Some details).*", re.MULTILINE)

Outcome = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class LibtestResult:
    """One test's result as Rust's test harness prints it."""

    title: str
    outcome: Outcome
    output: str = ""

    @property
    def message(self) -> str:
        error, panics = _ERROR.search(self.output), _PANIC.findall(self.output)
        if panics and not (error and error[0].startswith("error")):
            text = "".join(panics[-1])
            return text if text.startswith("assertion") else f"panic: {text}"
        return error[0] if error else self.output

    @property
    def compared(self) -> Compared | None:
        sides = _SIDES.search(self.output)
        return compare(sides[1], sides[2]) if sides else None


def read_verdicts(text: str) -> tuple[list[LibtestResult], bool]:
    """Return the results in a test program's output, and whether they are all there.

    One program's doc-tests may run as several batches.
    """
    verdicts: list[LibtestResult] = []
    complete, rest = True, text
    while start := _START.search(rest):
        rest = rest[start.end() :]
        listing = re.search(r"^(failures|successes):$|^test result: ", rest, re.MULTILINE)
        if listing is None:
            return [*verdicts, *_before_crash(rest)], False
        summary = _SUMMARY.search(rest)
        batch = _batch(rest[: listing.start()], rest[listing.start() : summary.start() if summary else None])
        counts = [sum(one.outcome == kind for one in batch) for kind in ("passed", "failed", "skipped")]
        complete &= summary is not None and counts == [int(number) for number in summary.groups()[:3]]
        verdicts += batch
        rest = rest[summary.end() :] if summary else ""
    return verdicts, complete


def _batch(progress: str, listing: str) -> list[LibtestResult]:
    """Return the results of one batch.

    Output that is not captured can land between a name and its verdict, so failures go by their list.
    """
    captured, _, names = listing.rpartition("failures:\n")
    failed = {name.strip() for name in names.splitlines()}
    parts = _CAPTURED.split(captured)
    outputs = dict(zip(parts[1::2], parts[2::2], strict=True))
    return [
        LibtestResult(title, "failed", outputs.get(title, ""))
        if title in failed
        else LibtestResult(title, "skipped" if word == "ignored" else "passed")
        for title, word in _VERDICT.findall(progress)
        if word != "bench:"
    ]


def _before_crash(progress: str) -> list[LibtestResult]:
    outcomes: dict[str, Outcome] = {"ok": "passed", "ignored": "skipped"}
    found = {
        title: LibtestResult(title, outcomes.get(word, "failed"))
        for title, word in _VERDICT.findall(progress)
    }
    for title in _OVERFLOW.findall(progress):
        found[title] = LibtestResult(title, "failed", "fatal runtime error: stack overflow")
    return list(found.values())

"""Read what kind of failure a message reports."""

import re

from pdks_verify.runners.report import RecordedTest

_MISSING_NAME = re.compile(
    r"(?:No module named|cannot import name|(?:has no|not have the) attribute"
    r"|NameError: name|Cannot find (?:module|package)|provide an export named"
    r"|cannot find \w+|unresolved import|no method named) ['\"`]([^'\"`]+)"
    r"|([\w$]+)\)? is not (?:a function|a constructor|defined)|undefined: ([\w.]+)"
    r"|^AttributeError: (\w+)$"
)
_SIGNATURE = re.compile(
    r"unexpected keyword argument|missing \d+ required|takes .* arguments? but|got multiple values"
    r"|positional-only arguments|(not enough|too many) arguments in call|takes no arguments"
    r"|missing a required (\S+ )?argument|too many positional arguments|is positional.only, but"
    r"|multiple values for argument"
)


def missing_name(message: str) -> str | None:
    """Return the name that the failing code asked for and did not find."""
    found = None if "'NoneType' object" in message else _MISSING_NAME.search(message)
    return re.split(r"[./:]", next(filter(None, found.groups())))[-1] if found else None


def is_signature_error(message: str) -> bool:
    return _SIGNATURE.search(message) is not None


def is_absent_api(message: str) -> bool:
    return missing_name(message) is not None or is_signature_error(message)


def expected_an_exception(message: str) -> bool:
    return re.search(r"DID NOT RAISE|not raised|Missing expected|did not (throw|panic)", message) is not None


def is_same_failure(one: RecordedTest, other: RecordedTest) -> bool:
    """Compare the kind of error and its line in the test, as the text may hold an address or a time."""

    def mark(test: RecordedTest) -> tuple[str, list[int]]:
        kind = re.match(r"[\w.]*(Error|Exception|Failed)\b", test.message)
        return kind[0] if kind else "", [line for path, line in test.frames if path == test.file][:1]

    return mark(one) == mark(other)

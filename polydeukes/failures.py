"""Put any failure into words for the user."""

import os

from pdks_core.errors import PdksError
from pdks_core.redaction import Redactor


def explain(error: BaseException) -> str:
    redact = Redactor(os.environ)
    if isinstance(error, PdksError | OSError) or not isinstance(error, Exception):
        return redact(str(error))
    import tempfile
    import traceback

    with tempfile.NamedTemporaryFile(
        "w", prefix="pdks-crash-", suffix=".log", delete=False, errors="replace"
    ) as log:
        log.write(redact("".join(traceback.format_exception(error))))
    return redact(
        f"This is a bug in pdks ({type(error).__name__}: {error}). Please report it with {log.name}."
    )

"""Hand an agent text that others wrote, marked as data."""

import os
import re

from pdks_core.redaction import Redactor
from pdks_core.text import one_line

# A closing tag, or one such as `<system-reminder>`, with which a host marks its own words. Not `List<T>`.
_TAG = r"(?i)<(?=\s*/|[a-z]+[-_:][\w:-]+[\s>]|\||(?:system|user|assistant|human)>)"


def fenced_rows(rows: list[str], longest: int) -> str:
    """Put each row on one line of a list, between marks that no row can foresee."""
    redact, mark = Redactor(os.environ), os.urandom(6).hex()
    lines = (f"- {re.sub(_TAG, '&lt;', one_line(redact(row), longest))}" for row in rows)
    return "\n".join([f"<data-{mark}>", *lines, f"</data-{mark}>"])

"""Tell the edits of types and of messages' wording, which cannot bring back a fault."""

import re
from functools import lru_cache

from pdks_core.change import Hunk
from pdks_verify.syntax.outline import Outline
from pdks_verify.syntax.statements import statements_of

_TYPES_DO_NOT_RUN = (".py", ".pyi", ".ts", ".tsx", ".mts", ".cts")
_MESSAGE = re.compile(
    r"\s*((raise|throw|panic)\b|(\w+\.)*_?(log|logger|logging|console|warnings)\.\w+\("
    r"|return .*\b(Errorf|errors\.New)\()",
    re.IGNORECASE,
)
_PROSE = re.compile(r"[^\W\d]{2} +[^\W\d]")
_WORDING = "<wording>"
_statements_of = lru_cache(maxsize=4)(statements_of)


def alters_only_form(before: Outline, after: Outline, hunk: Hunk) -> bool:
    """Return whether the hunk replaces lines with others that differ only in types or in wording."""
    if not (hunk.removed and hunk.added):
        return False
    old, new = _logic(before, hunk.old_lines), _logic(after, hunk.new_lines)
    return old == new and (_WORDING in old or before.path.endswith(_TYPES_DO_NOT_RUN))


def _logic(file: Outline, lines: range) -> list[str]:
    statements = _statements_of(file)
    found = []
    for line in lines:
        is_a_message = _MESSAGE.match(file.lines[statements.starts.get(line, line) - 1])
        texts = (token.text for token in statements.tokens.get(line, ()))
        found += [_WORDING if is_a_message and _PROSE.search(text) else text for text in texts]
    return found

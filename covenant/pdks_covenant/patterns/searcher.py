"""Run searches: in this process where the worst case is short, and in a worker where it is not."""

from __future__ import annotations

from pdks_covenant.patterns.engine import compile_pattern, search
from pdks_covenant.patterns.shape import shape_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.patterns.engine import Found
    from pdks_covenant.patterns.worker import Worker

_STEPS_IN_PROCESS = 5e8
_SECONDS, _SECONDS_PER_CHARACTER = 1.0, 1e-6


class RunawayError(Exception):
    """A search ran out of time."""


class Texts:
    """The texts to search, measured once for all patterns."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.whole = whole = "".join(texts)
        self.total = len(whole)
        self.longest = max(map(len, texts), default=0)
        self.is_ascii = whole.isascii()
        self.has_windows_marks = "\r\n" in whole or "\ufeff" in whole


class Pattern:
    """A compiled regex, with its worst case."""

    def __init__(self, source: str, flags: str) -> None:
        self.source = source
        self.flags = flags
        self.regex = compile_pattern(source, flags)
        self.shape, self.captures = shape_of(source)
        self.ran_away = False

    def cannot_be_in(self, among: Texts) -> bool:
        clues = () if self.flags else self.shape.clues
        return bool(clues) and not any(map(among.whole.__contains__, clues))

    def without_windows_marks(self, text: str) -> str:
        """Return the text without CRLF and a byte order mark, unless the pattern asks for them."""
        source = self.source.lower()
        if not any(mark in source for mark in ("\r", "\\r", "\\x0d", "\\u000d", "\\cm")):
            text = text.replace("\r\n", "\n")
        return text if "\ufeff" in source or "\\ufeff" in source else text.removeprefix("\ufeff")


class Searcher:
    """Runs the searches of one judgment, within a time limit."""

    def __init__(self) -> None:
        self._patterns: dict[tuple[str, bool], Pattern] = {}
        self._worker: Worker | None = None

    def pattern(self, source: str, ignore_case: bool = False) -> Pattern:
        key = (source, ignore_case)
        if key not in self._patterns:
            self._patterns[key] = Pattern(source, "i" if ignore_case else "")
        return self._patterns[key]

    def search(self, pattern: Pattern, among: Texts, *, every: bool = False) -> list[Found]:
        if pattern.cannot_be_in(among):
            return []
        texts = among.texts
        if among.has_windows_marks:
            texts = list(map(pattern.without_windows_marks, texts))
        if pattern.shape.worst_steps(among.total, among.longest) <= _STEPS_IN_PROCESS:
            return search(pattern.regex, texts, among.is_ascii, every)
        if not pattern.ran_away:
            from pdks_covenant.patterns.worker import Worker

            self._worker = self._worker or Worker()
            seconds = _SECONDS + _SECONDS_PER_CHARACTER * among.total
            found = self._worker.search(pattern.source, pattern.flags, texts, among.is_ascii, every, seconds)
            if found is not None:
                return found
            pattern.ran_away = True
            self.close()
        raise RunawayError(
            f"the pattern /{pattern.source}/ ran away and was stopped; "
            "rewrite it so that no two repeats can match the same text"
        )

    def any_in(self, sources: list[str], among: Texts, ignore_case: bool = False) -> bool:
        return any(self.search(self.pattern(source, ignore_case), among) for source in sources)

    def close(self) -> None:
        if self._worker is not None:
            self._worker.close()
            self._worker = None

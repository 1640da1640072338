"""Read words: quotes, escapes and the expansions inside them."""

from __future__ import annotations

from pdks_covenant.shell.syntax.nodes import (
    OPAQUE,
    PARAMETER,
    PROCESS,
    SUBSTITUTION,
    TEXT,
    ShellWord,
    UnreadableError,
    WordPart,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.limits import AnalysisBudget
    from pdks_covenant.shell.syntax.nodes import Node

WORD_ENDS = " \t\n;&|()<>"
_NAME = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")


class WordReader:
    """Reads the words of a text."""

    def __init__(self, text: str, budget: AnalysisBudget) -> None:
        self.budget = budget
        self._not_arithmetic: set[int] = set()
        self.text = text
        self.at = 0

    def script_in_brackets(self) -> Node:
        raise NotImplementedError

    def script_of(self, text: str) -> Node:
        raise NotImplementedError

    def sees(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.at)

    def take(self, prefix: str) -> bool:
        found = self.text.startswith(prefix, self.at)
        self.at += len(prefix) * found
        return found

    def word(self) -> ShellWord:
        start = self.at
        parts = self.parts(WORD_ENDS)
        while self.sees(("<(", ">(")) or (self.sees("(") and parts and _opens_pattern(parts[-1])):
            parts.append(self._extended_glob() if self.sees("(") else self._substitution(PROCESS, False))
            parts += self.parts(WORD_ENDS)
        if self.at == start:
            raise UnreadableError
        return ShellWord(parts, self.text[start : self.at])

    def parts(self, ends: str, quoted: bool = False) -> list[WordPart]:
        text, size = self.text, len(self.text)
        special = ends + ("\\$`" if quoted else "\\$`'\"")
        parts: list[WordPart] = []
        while self.at < size and text[self.at] not in ends:
            self.budget.spend(0)
            at = start = self.at
            while at < size and text[at] not in special:
                at += 1
            if at > start:
                self.at = at
                parts.append(WordPart(TEXT, text[start:at], quoted))
            else:
                parts += self._special(quoted, ends)
        return parts

    def _special(self, quoted: bool, ends: str) -> list[WordPart]:
        if self.take("\\\n"):
            return []
        if self.take("\\"):
            escaped = self.text[self.at : self.at + 1]
            if not escaped or (quoted and escaped not in "$`\\" + ends):
                return [WordPart(TEXT, "\\", True)]
            self.at += 1
            return [WordPart(TEXT, escaped, True)]
        if self.take("'"):
            return [WordPart(TEXT, self._until("'", escapes=False), True)]
        if not quoted and (self.take('"') or self.take('$"')):
            return self._closed_by('"', True) or [WordPart(TEXT, "", True)]
        if not quoted and self.take("$'"):
            from pdks_covenant.shell.escapes import unescaped

            return [WordPart(TEXT, unescaped(self._until("'", escapes=True)).partition("\0")[0], True)]
        return [self._backticks(quoted) if self.sees("`") else self._dollar(quoted)]

    def _closed_by(self, closer: str, quoted: bool) -> list[WordPart]:
        parts = self.parts(closer, quoted)
        if not self.take(closer):
            raise UnreadableError
        return parts

    def _until(self, closer: str, *, escapes: bool) -> str:
        start = self.at
        while (end := self.text.find(closer, self.at)) >= 0:
            before, self.at = self.text[self.at : end], end + 1
            if not escapes or (len(before) - len(before.rstrip("\\"))) % 2 == 0:
                return self.text[start:end]
        raise UnreadableError

    def _dollar(self, quoted: bool) -> WordPart:
        start = self.at
        if self.sees("$((") and (arithmetic := self.arithmetic("$((")):
            return arithmetic
        if self.sees("$("):
            return self._substitution(SUBSTITUTION, quoted)
        if self.take("${"):
            inner = self._closed_by("}", False)
        else:
            self.at += 1
            if self.sees(tuple("0123456789@*#?$!-")):
                self.at += 1
            else:
                while self.text[self.at : self.at + 1] in _NAME:
                    self.at += 1
            if self.at == start + 1:
                return WordPart(TEXT, "$", True)
            inner = [WordPart(TEXT, self.text[start + 1 : self.at])]
        part = WordPart(PARAMETER, self.text[start : self.at], quoted)
        part.inner = inner
        return part

    def arithmetic(self, opener: str) -> WordPart | None:
        """Read an arithmetic expression, or return None if the brackets turn out to open two subshells."""
        start = self.at
        if start in self._not_arithmetic:
            return None
        self.at += len(opener)
        inner = self._balanced()
        if not self.take(")"):
            self._not_arithmetic.add(start)
            self.at = start
            return None
        part = WordPart(OPAQUE, self.text[start : self.at])
        part.inner = inner
        return part

    def _balanced(self) -> list[WordPart]:
        parts: list[WordPart] = []
        depth = 1
        while depth:
            self.budget.spend(0)
            parts += self.parts("()")
            if self.at >= len(self.text):
                raise UnreadableError
            depth += 1 if self.sees("(") else -1
            self.at += 1
        return parts

    def _extended_glob(self) -> WordPart:
        start = self.at
        self.at += 1
        self._balanced()
        return WordPart(OPAQUE, self.text[start : self.at])

    def _substitution(self, kind: str, quoted: bool) -> WordPart:
        start = self.at
        self.at += 2
        script = self.script_in_brackets()
        part = WordPart(kind, self.text[start : self.at], quoted)
        part.script = script
        return part

    def _backticks(self, quoted: bool) -> WordPart:
        start = self.at
        self.at += 1
        pieces = self._until("`", escapes=True).split("\\\\")
        for character in '`$"' if quoted else "`$":
            pieces = [piece.replace("\\" + character, character) for piece in pieces]
        part = WordPart(SUBSTITUTION, self.text[start : self.at], quoted)
        part.script = self.script_of("\\".join(pieces))
        return part


def _opens_pattern(part: WordPart) -> bool:
    return part.kind == TEXT and not part.quoted and part.text[-1] in "?*+@!"

"""Read simple commands: their words, redirections and heredocs."""

from __future__ import annotations

from pdks_covenant.shell.syntax.nodes import TEXT, Node, Redirect, ShellWord, UnreadableError, WordPart
from pdks_covenant.shell.syntax.words import WORD_ENDS, WordReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.limits import AnalysisBudget

_REDIRECTS = ("<<<", "<<-", "&>>", "<<", ">>", ">|", ">&", "<&", "<>", "&>", "<", ">")


class CommandReader(WordReader):
    """Reads the simple commands of a text."""

    def __init__(self, text: str, budget: AnalysisBudget) -> None:
        super().__init__(text, budget)
        self.literal_data: list[tuple[int, int]] = []
        """The spans of heredoc bodies and herestring words that the shell does not expand."""
        self.awaited_bodies: list[Redirect] = []
        self.depth = 0

    def skip_blanks(self) -> None:
        while self.take(" ") or self.take("\t") or self.take("\\\n"):
            pass
        if self.sees("#"):
            self.at = self._line_end()

    def skip_lines(self) -> None:
        self.skip_blanks()
        while self.take_newline():
            self.skip_blanks()

    def take_newline(self) -> bool:
        if not self.take("\n"):
            return False
        awaited, self.awaited_bodies = self.awaited_bodies, []
        for redirect in awaited:
            self._heredoc(redirect)
        return True

    def sees_word(self) -> bool:
        return self.text[self.at : self.at + 1] not in WORD_ENDS or self.sees(("<(", ">("))

    def take_keyword(self, keyword: str) -> bool:
        end = self.at + len(keyword)
        return self.text[end : end + 1] in WORD_ENDS and self.take(keyword)

    def simple_command(self, *, takes_words: bool = True) -> Node:
        node = Node("simple")
        start = end = self.at
        while True:
            self.skip_blanks()
            if redirect := self._redirect():
                node.redirects.append(redirect)
            elif takes_words and self.sees_word():
                node.words.append(self._word_or_array())
            else:
                node.source = self.text[start:end].strip()
                return node
            end = self.at

    def conditional(self) -> Node:
        """Read what follows `[[`, where operators are only words."""
        start = self.at - 2
        words = [_literal("[[")]
        self.skip_lines()
        while not self.take_keyword("]]"):
            self.budget.spend(0)
            if self.at >= len(self.text):
                raise UnreadableError
            if self.sees_word():
                words.append(self.word())
            else:
                words.append(_literal(self.text[self.at : self.at + 1 + self.sees(("&&", "||"))]))
                self.at += len(words[-1].source)
            self.skip_lines()
        node = self.simple_command(takes_words=False)
        node.words, node.source = [*words, _literal("]]")], self.text[start : self.at].strip()
        return node

    def _word_or_array(self) -> ShellWord:
        start = self.at
        word = self.word()
        if word.source.endswith("=") and word.is_assignment() and self.take("("):
            word.elements = []
            self.skip_lines()
            while not self.take(")"):
                word.elements.append(self.word())
                self.skip_lines()
            word.source = self.text[start : self.at]
        return word

    def _redirect(self) -> Redirect | None:
        at = self.at
        while self.text[at : at + 1].isdigit():
            at += 1
        if not self.text.startswith(_REDIRECTS, at) or self.text.startswith(("<(", ">("), at):
            return None
        operator = next(operator for operator in _REDIRECTS if self.text.startswith(operator, at))
        if at > self.at and operator[0] == "&":
            return None
        descriptor, self.at = self.text[self.at : at], at + len(operator)
        self.skip_blanks()
        start = self.at
        redirect = Redirect(descriptor, operator, self.word())
        if operator in ("<<", "<<-"):
            self.awaited_bodies.append(redirect)
        elif operator == "<<<" and redirect.target.is_literal():
            self.literal_data.append((start, self.at))
        return redirect

    def _line_end(self) -> int:
        end = self.text.find("\n", self.at)
        return len(self.text) if end < 0 else end

    def _heredoc(self, redirect: Redirect) -> None:
        delimiter = redirect.target.unquoted()
        start = end = self.at
        lines = []
        while self.at < len(self.text):
            line_end = self._line_end()
            line = self.text[self.at : line_end].lstrip("\t" if redirect.operator == "<<-" else "")
            if self.depth and line.startswith(delimiter + ")"):
                self.at = line_end - len(line) + len(delimiter)
                break
            self.at = min(line_end + 1, len(self.text))
            if line == delimiter:
                break
            lines.append(line + "\n")
            end = self.at
        body = "".join(lines)
        is_quoted = any(part.quoted for part in redirect.target.parts)
        if is_quoted or not ("$" in body or "`" in body):
            self.literal_data.append((start, end))
        redirect.target = ShellWord(
            [WordPart(TEXT, body, True)] if is_quoted else self.body_parts(body), body
        )

    def body_parts(self, body: str) -> list[WordPart]:
        raise NotImplementedError


def _literal(text: str) -> ShellWord:
    return ShellWord([WordPart(TEXT, text, True)], text)

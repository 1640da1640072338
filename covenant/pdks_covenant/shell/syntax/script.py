"""Read a script, by reducing it to an outline that tree-sitter-bash parses reliably.

On raw text that grammar goes wrong without reporting an error: it splits `$a/$b.txt` in two, joins the line
after a pipeline to it, and gives a redirection the words that follow it. So it gets only keywords, operators
and a placeholder for each simple command.
"""

from __future__ import annotations

from pdks_covenant.shell.syntax.commands import CommandReader
from pdks_covenant.shell.syntax.nodes import OPAQUE, Node, ShellWord, UnreadableError, WordPart
from pdks_covenant.shell.syntax.outline import ScriptOutline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.limits import AnalysisBudget

_OPERATORS = ("&&", "||", "|&", "|", ";", "&")
_CASE_ENDS = (";;&", ";;", ";&")
_OPENERS = ("if", "then", "elif", "else", "while", "until", "do", "{")
_CLOSERS = ("fi", "done", "esac", "}")
_TIMED = ("{ ", "{\n", "(", "for ", "while ", "until ", "if ")


class ScriptReader(CommandReader):
    """Reads a whole script into a syntax tree."""

    def __init__(self, text: str, budget: AnalysisBudget, unread: list[str]) -> None:
        super().__init__(text, budget)
        self.unread = unread

    def script(self) -> Node:
        """Return the tree; if the text does not parse, the commands that could be made out, one after
        another.
        """
        outline = ScriptOutline()
        try:
            self._fill(outline, nested=False)
            return outline.tree()
        except (UnreadableError, RecursionError):
            self.unread.append(self.text)
            return Node("sequence", [node for node in outline.nodes.values() if node.kind == "simple"])

    def script_in_brackets(self) -> Node:
        outline = ScriptOutline()
        awaited, self.awaited_bodies = self.awaited_bodies, []
        self.depth += 1
        self._fill(outline, nested=True)
        self.depth -= 1
        self.awaited_bodies += awaited
        return outline.tree()

    def script_of(self, text: str) -> Node:
        return ScriptReader(text, self.budget, self.unread).script()

    def body_parts(self, body: str) -> list[WordPart]:
        try:
            return ScriptReader(body, self.budget, self.unread).parts("", quoted=True)
        except UnreadableError:
            self.unread.append(body)
            return [WordPart(OPAQUE, body)]

    def _fill(self, outline: ScriptOutline, *, nested: bool) -> None:
        open_subshells = 0
        self.skip_blanks()
        while self.at < len(self.text):
            if self.take_newline():
                outline.end_line()
            elif self.take(")"):
                if nested and not open_subshells:
                    return
                open_subshells -= 1
                self._close(outline, ")")
            elif self.sees("((") and (arithmetic := self.arithmetic("((")):
                node = self.simple_command(takes_words=False)
                node.kind, node.words = "arithmetic", [ShellWord([arithmetic], arithmetic.text)]
                outline.add_node(node)
            elif self.take("("):
                open_subshells += 1
                outline.add("(")
            elif not self._operator(outline) and not self._keyword(outline):
                self._command(outline)
            self.skip_blanks()
        if nested:
            raise UnreadableError

    def _operator(self, outline: ScriptOutline) -> bool:
        if not self.sees(_OPERATORS) or self.sees("&>"):
            return False
        operator = next(operator for operator in _CASE_ENDS + _OPERATORS if self.take(operator))
        outline.add(";;" if operator in _CASE_ENDS else operator)
        if operator in _CASE_ENDS:
            self._patterns(outline)
        return True

    def _keyword(self, outline: ScriptOutline) -> bool:
        for keyword in _OPENERS + _CLOSERS:
            if self.sees(keyword) and self.take_keyword(keyword):
                if keyword in _CLOSERS:
                    self._close(outline, keyword)
                else:
                    outline.add(keyword)
                return True
        if self.take_keyword("!"):
            outline.negate_next()
        elif self.take_keyword("for") or self.take_keyword("select"):
            self._for(outline)
        elif self.take_keyword("case"):
            self._case(outline)
        elif self.take_keyword("function"):
            self.skip_blanks()
            self._function(outline, self.word())
        elif self.take_keyword("[["):
            outline.add_node(self.conditional())
        else:
            return self.sees("time ") and self.text.startswith(_TIMED, self.at + 5) and self.take("time")
        return True

    def _command(self, outline: ScriptOutline) -> None:
        node = self.simple_command()
        if not node.words and not node.redirects:
            raise UnreadableError
        if len(node.words) == 1 and self.sees("("):
            self._function(outline, node.words[0])
        else:
            outline.add_node(node)

    def _close(self, outline: ScriptOutline, closer: str) -> None:
        outline.close(closer, self.simple_command(takes_words=False))

    def _function(self, outline: ScriptOutline, name: ShellWord) -> None:
        self.skip_blanks()
        if self.take("("):
            self.skip_blanks()
            if not self.take(")"):
                raise UnreadableError
        outline.add_node(_header("function", [name]), "c()")

    def _for(self, outline: ScriptOutline) -> None:
        self.skip_blanks()
        if self.sees("((") and (arithmetic := self.arithmetic("((")):
            words = [ShellWord([], ""), ShellWord([arithmetic], arithmetic.text)]
        else:
            words = [self.word()]
            self.skip_lines()
            words += (
                self.simple_command().words
                if self.take_keyword("in")
                else [ScriptReader('"$@"', self.budget, []).word()]
            )
        self.skip_blanks()
        self.take(";")
        outline.add_node(_header("for", words), "for c in c;")

    def _case(self, outline: ScriptOutline) -> None:
        self.skip_blanks()
        subject = self.word()
        self.skip_lines()
        if not self.take_keyword("in"):
            raise UnreadableError
        outline.add_node(_header("case", [subject]), "case c in")
        self._patterns(outline)

    def _patterns(self, outline: ScriptOutline) -> None:
        self.skip_lines()
        if self.take_keyword("esac"):
            self._close(outline, "esac")
            return
        self.take("(")
        patterns: list[ShellWord] = []
        while not patterns or self.take("|"):
            self.skip_blanks()
            patterns.append(self.word())
            self.skip_blanks()
        if not self.take(")"):
            raise UnreadableError
        outline.add_node(_header("item", patterns), "1)")


def _header(kind: str, words: list[ShellWord]) -> Node:
    node = Node(kind)
    node.words = words
    return node

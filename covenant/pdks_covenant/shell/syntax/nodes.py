"""The syntax tree."""

from __future__ import annotations

TEXT, PARAMETER, SUBSTITUTION, PROCESS, OPAQUE = "text", "parameter", "substitution", "process", "opaque"


class UnreadableError(Exception):
    """The text is not shell that we can parse."""


class WordPart:
    """A piece of a word. `text` is the literal itself, or else the piece's source."""

    def __init__(self, kind: str, text: str, quoted: bool = False) -> None:
        self.kind = kind
        self.text = text
        self.quoted = quoted
        self.inner: list[WordPart] = []
        """What stands between the braces of a parameter, or the brackets of arithmetic."""
        self.script: Node | None = None


class ShellWord:
    """One word of a command, as its parts."""

    def __init__(self, parts: list[WordPart], source: str) -> None:
        self.parts = parts
        self.source = source
        self.elements: list[ShellWord] | None = None
        """The items of `name=(...)`."""

    def unquoted(self) -> str:
        return "".join([part.text for part in self.parts])

    def is_literal(self) -> bool:
        return all(part.kind == TEXT for part in self.parts)

    def is_assignment(self) -> bool:
        name, equals, _ = self.source.partition("=")
        return bool(equals) and name.removesuffix("+").partition("[")[0].isidentifier()


class Redirect:
    """One redirection of a command."""

    def __init__(self, descriptor: str, operator: str, target: ShellWord) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target
        """For a heredoc, its body."""


class Node:
    """What each kind holds:

    simple: words. sequence, pipeline, subshell, negation, background: children. chain: children, with
    `&&` or `||` between them in `operators`. if: condition, body, ... and perhaps a last body.
    while, until: condition and body. for: the variable and its values, and a body. case: the subject,
    and items that each have patterns and a body. function: the name, and a body.
    """

    def __init__(self, kind: str, children: list[Node] | None = None) -> None:
        self.kind = kind
        self.children = children or []
        self.operators: list[str] = []
        self.words: list[ShellWord] = []
        self.redirects: list[Redirect] = []
        self.source = ""

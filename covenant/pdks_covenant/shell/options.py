"""Split a program's arguments into options and operands, as getopt does."""

from __future__ import annotations


class CommandOptions:
    """A program's options and operands.

    Option names are given in one string, separated by spaces. `valued` options take a value, attached or in
    the next word. `attached` ones take only an attached one.
    """

    def __init__(
        self, args: list[str], valued: str = "", *, attached: str = "", in_front: bool = False
    ) -> None:
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.after_dashes: list[str] | None = None
        self._valued, self._attached = valued.split(), attached.split()
        pending = args[::-1]
        while pending:
            word = pending.pop()
            if word == "--":
                self.after_dashes = pending[::-1]
                break
            if word.startswith("--") or word in self._valued:
                typed, equals, value = word.partition("=")
                name = self._full_name(typed)
                takes_next = not equals and name in self._valued and pending
                self.given.append((name, pending.pop() if takes_next else value))
            elif word.startswith("-") and len(word) > 1:
                self._cluster(word, pending)
            else:
                self.operands.append(word)
                if in_front:
                    break
        self.operands += pending[::-1]

    def _full_name(self, typed: str) -> str:
        """Return the option's full name. A subclass that knows synonyms and abbreviations overrides this."""
        return typed

    def _cluster(self, word: str, pending: list[str]) -> None:
        for at, letter in enumerate(word[1:], 2):
            name = self._full_name("-" + letter)
            if name in self._valued or name in self._attached:
                takes_next = at == len(word) and name in self._valued and pending
                self.given.append((name, pending.pop() if takes_next else word[at:]))
                return
            self.given.append((name, ""))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def value(self, names: str, default: str = "") -> str:
        return (self.values(names) or [default])[-1]

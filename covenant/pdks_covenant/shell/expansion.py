"""Turn words into the arguments that a program gets."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.syntax.nodes import OPAQUE, PARAMETER, SUBSTITUTION, TEXT
from pdks_covenant.shell.unknowns import UNKNOWN, is_known, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.interpreter import ShellInterpreter
    from pdks_covenant.shell.state import Context, State
    from pdks_covenant.shell.syntax.nodes import ShellWord, WordPart

    Field = list[tuple[str, bool]]
    """Pieces of text, each with whether it was quoted."""

_LITERALLY = {ord(character): f"[{character}]" for character in "*?["}


class Expander:
    """Expands words in one state of the shell."""

    def __init__(self, shell: ShellInterpreter, state: State, context: Context) -> None:
        self.shell = shell
        self.state = state
        self.context = context

    def arguments(self, words: list[ShellWord]) -> list[str]:
        found: list[str] = []
        for word in words:
            variants = [word.parts]
            if any(part.kind == TEXT and not part.quoted and _has_braces(part, word) for part in word.parts):
                from pdks_covenant.shell.braces import brace_expansions

                variants = brace_expansions(word.parts)
            for parts in variants:
                for field in self._fields(parts):
                    found += self._globbed(field)
                if len(found) > limits.FIELDS:
                    return [*found[: limits.FIELDS], UNKNOWN]
        return found

    def text(self, parts: list[WordPart]) -> str:
        """Return the expanded text, neither split nor matched against the disk."""
        text = "".join([" ".join(self._values(part, not at)) for at, part in enumerate(parts)])
        return text if len(text) <= limits.VALUE_LENGTH else UNKNOWN

    def pattern(self, parts: list[WordPart]) -> str:
        return _pattern([(self.text([part]), part.quoted) for part in parts])

    def _values(self, part: WordPart, starts_word: bool) -> list[str]:
        if part.kind == TEXT:
            return [self._tilde(part.text) if starts_word and not part.quoted else part.text]
        self.shell.budget.spend(0)
        if part.kind == PARAMETER:
            from pdks_covenant.shell.parameters import parameter_values

            values = parameter_values(part, self)
        elif part.kind == OPAQUE:
            self._arithmetic(part)
            values = [UNKNOWN]
        else:
            output = self.shell.output_of(part, self.state, self.context)
            values = [output.rstrip("\n") if part.kind == SUBSTITUTION else UNKNOWN]
        return [unknown(part.text) if value == UNKNOWN else value for value in values]

    def _arithmetic(self, part: WordPart) -> None:
        expression = self.text(part.inner)
        if "=" in expression or "++" in expression or "--" in expression:
            for name in "".join(c if c.isalnum() or c == "_" else " " for c in expression).split():
                self.state.variables[name] = UNKNOWN

    def _tilde(self, text: str) -> str:
        if not text.startswith("~"):
            return text
        user, slash, rest = text.partition("/")
        home = self.state.text_of({"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}.get(user, user))
        return (home if is_known(home) else unknown(user)) + slash + rest

    def _fields(self, parts: list[WordPart]) -> list[Field]:
        fields: list[Field] = [[]]
        for at, part in enumerate(parts):
            for index, value in enumerate(self._values(part, not at)):
                if index:
                    fields.append([])
                if part.quoted or part.kind == TEXT:
                    fields[-1].append((value, part.quoted))
                    continue
                for position, piece in enumerate(self._split(value)):
                    if position:
                        fields.append([])
                    if piece:
                        fields[-1].append((piece, False))
        return [field for field in fields if field]

    def _split(self, value: str) -> list[str]:
        separators = " \t\n" if self.state.variables.get("IFS") is None else self.state.text_of("IFS")
        if not is_known(separators):
            return [UNKNOWN]
        return value.translate(dict.fromkeys(map(ord, separators), "\0")).split("\0", limits.FIELDS)

    def _globbed(self, field: Field) -> list[str]:
        text = "".join([piece for piece, _ in field])
        if len(text) > limits.VALUE_LENGTH:
            return [UNKNOWN]
        is_glob = any(
            not quoted and ("*" in piece or "?" in piece or "[" in piece) for piece, quoted in field
        )
        if not is_glob or text == "[" or not is_known(text) or "noglob" in self.state.options:
            return [text]
        from pdks_covenant.shell.globs import is_pattern, matching_paths

        disk = self.shell.disk
        if disk.resolve(self.state.cwd, text) is None or not is_pattern(text):
            return [text]
        self.shell.budget.spend(0)
        cut_before = disk.cut_walks
        found = matching_paths(_pattern(field), self.state, disk)
        if disk.cut_walks > cut_before:
            return [*found, unknown(text)]
        return found if found or "nullglob" in self.state.options else [text]


def _has_braces(part: WordPart, word: ShellWord) -> bool:
    return "{" in part.text and ("," in word.source or ".." in word.source)


def _pattern(field: Field) -> str:
    return "".join([piece.translate(_LITERALLY) if quoted else piece for piece, quoted in field])

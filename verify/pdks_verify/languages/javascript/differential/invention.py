"""Make values: near to one that a script has, or from a declared type."""

import re
from collections.abc import Sequence
from random import Random

from pdks_verify.languages.javascript.differential.declared_types import Form, Union
from pdks_verify.languages.javascript.differential.known_values import CodeValues, InputValues
from pdks_verify.languages.javascript.differential.regex_samples import sample_of
from pdks_verify.languages.javascript.differential.syntax import as_key, quoted

_PIECES = (*" /.-_:,=#?&%+*@$\\\"'\n\t01aAzZ", "..", "é", "😀", "\r\n", "  ", "10", "%20", "\\n", "false")
_WHOLE_STRINGS = ("", "", " ", "a", "0", "1", "-1", "1.5", "true", "false", "null", "constructor", "toString")
_NUMBERS = (0, 0, 1, -1, 2, 3, 10, 100, 0.5, -0.5, 1.5, 1000, 0.1, 12, 31, 60, 256, 1e6)
_KEYS = ("a", "b", "0", "", "a.b", "length", "constructor", "toString", "value", "type")
ANY_VALUES = ("null", "undefined", "0", '""', "false", "true", "[]", "{}", "1", '"a"', "[1, 2]", "{ a: 1 }")
_RARER_VALUES = (
    *(
        "NaN",
        "-0",
        "Infinity",
        "1n",
        "new Date(0)",
        "/a/g",
        "[[]]",
        "[undefined]",
        "[null]",
        "{ a: undefined }",
    ),
    *('new Map([["a", 1]])', "new Set([1])", "Object.create(null)", "Uint8Array.from([1])", "() => 1"),
)
_DEEPEST = 3


class Inventor:
    """Draws on one changed function's literals, and on the inputs that are known."""

    def __init__(self, code: CodeValues, inputs: InputValues, random: Random) -> None:
        self._code, self.inputs, self.random = code, inputs, random

    def piece(self) -> str:
        """Return a short text that the code or its callers care about."""
        code, choice = self._code, self.random.choice
        pools = [_PIECES, *filter(None, [code.strings, code.strings, self.inputs.pieces, self.inputs.pieces])]
        if code.patterns and self.random.random() < 0.35:
            return sample_of(choice(code.patterns), self.random)
        return choice(choice(pools))

    def string_near(self, text: str, others: Sequence[str]) -> str:
        """Return the text with one edit. `others` are the other strings of its script."""
        random = self.random
        cuts = [0, len(text), *(at for it in re.finditer(r"\W", text) for at in it.span())]
        start, end = sorted(
            random.choice(cuts) if random.random() < 0.8 else random.randint(0, len(text)) for _ in "ab"
        )
        donor = random.choice(self.inputs.strings or [text])
        other = random.choice(others or [donor])
        cut, piece = random.randint(0, len(other)), self.piece()
        edits = (
            *[text[:start] + piece + text[start:], text[:end] + piece + text[end:], text + piece] * 2,
            *(
                piece + text,
                piece,
                text[:start] + piece + text[end:],
                text[:end] + piece + self.piece() + text[end:],
            ),
            *(text[:start] + text[end:], text[:end], text[start:], text[:end] + text[start:]),
            *(
                text[:start] + text[start:end].swapcase() + text[end:],
                text[:end] + donor[random.randint(0, len(donor)) :],
            ),
            *(text + donor, donor, random.choice(_WHOLE_STRINGS)),
            *self._with_other_digits(text) * 3,
            *([other, other[:cut], other[cut:], other + piece, other + text] if others else []),
        )
        return random.choice(edits)

    def _with_other_digits(self, text: str) -> list[str]:
        """Return the text with one of its numbers changed, if it has any."""
        run = self.random.choice([*re.finditer(r"\d{1,15}", text)] or [None])
        if run is None:
            return []
        digits = self.number_near(int(run[0])).zfill(self.random.choice((0, len(run[0]))))
        return [text[: run.start()] + digits + text[run.end() :]]

    def number_near(self, number: float, others: Sequence[float] = ()) -> str:
        """Return a number near this one, one of the code's, or one of the `others` in its script."""
        choice = self.random.choice
        edge = choice([*self._code.numbers, *others] or [0]) + choice((-1, 0, 0, 1))
        value = float(
            choice([number + 1, number - 1, -number, 2 * number, edge, edge, *[choice(_NUMBERS)] * 3])
        )
        return (
            str(int(value))
            if value.is_integer() and abs(value) < 1e20
            else repr(value).replace("inf", "Infinity").replace("nan", "NaN")
        )

    def key(self) -> str:
        return self.random.choice(
            self._code.keys if self._code.keys and self.random.random() < 0.6 else _KEYS
        )

    def anything(self) -> str:
        return self.random.choice(ANY_VALUES)

    def rarity(self) -> str:
        return self.random.choice(_RARER_VALUES)

    def of_type(self, union: Union, depth: int = 0) -> str | None:
        """Return a value of the type, or None if too little is known of it."""
        forms = [it for it in union if it.kind != "unclear"]
        return self._of_form(self.random.choice(forms), depth) if forms and depth <= _DEEPEST else None

    def _of_form(self, form: Form, depth: int) -> str | None:
        random = self.random
        if form.literal or form.kind in ("null", "undefined"):
            return form.literal or form.kind
        if form.kind == "array":
            items = (self.of_type(form.items or (), depth + 1) for _ in range(random.randint(0, 3)))
            return f"[{', '.join(filter(None, items))}]"
        if form.kind == "object":
            return self._object(form, depth)
        makers = {
            "string": lambda: quoted(
                random.choice([self.piece(), random.choice(self.inputs.strings or _WHOLE_STRINGS)])
            ),
            "number": lambda: self.number_near(1),
            "boolean": lambda: random.choice(("true", "false")),
            "function": lambda: "(value) => value",
            "any": self.anything,
        }
        return makers[form.kind]() if form.kind in makers else None

    def _object(self, form: Form, depth: int) -> str | None:
        share = 1.5 / (len(form.fields) + 1)
        wanted = {
            key: it for key, it in form.fields.items() if key in form.required or self.random.random() < share
        }
        if form.items and not form.fields:
            wanted[self.key()] = form.items
        values = {key: self.of_type(union, depth + 1) for key, union in wanted.items()}
        if not all(values[key] for key in form.required):
            return None
        pairs = ", ".join(f"{as_key(key)}: {value}" for key, value in values.items() if value)
        return f"{{ {pairs} }}" if pairs else "{}"

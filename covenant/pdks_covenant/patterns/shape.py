"""Read off a regex how long a search could take at worst, and what text no match can lack."""

from __future__ import annotations

_UNBOUNDED = float("inf")
_LONGEST_UNROLLED = 8
_HIGHEST_DEGREE = 30


class RegexShape:
    """A regex's worst case: from one start, a search of n characters tries at most `ways * n ** degree`
    paths.
    """

    def __init__(
        self, ways: float = 1, degree: float = 0, clues: tuple[str, ...] = (), letter: str = ""
    ) -> None:
        self.ways = ways if degree <= _HIGHEST_DEGREE and ways < 1e30 else _UNBOUNDED
        self.degree = min(degree, _HIGHEST_DEGREE)
        self.clues = clues
        """Every match holds one of these. Empty if nothing is known."""
        self.letter = letter
        """The one character that it matches, if that is all it does."""

    def worst_steps(self, total: int, longest: int) -> float:
        return float(self.ways * (total + 1) * float(longest + 1) ** self.degree)

    def repeated(self, least: float, most: float) -> RegexShape:
        clues = self.clues if least else ()
        if (self.ways, self.degree) == (1, 0):
            return RegexShape(1, 1, clues) if most == _UNBOUNDED else RegexShape(most - least + 1, 0, clues)
        if most > _LONGEST_UNROLLED:
            return RegexShape(_UNBOUNDED, 0, clues)
        return RegexShape((self.ways + 1) ** most, self.degree * most, clues)


_ONE_CHARACTER = RegexShape()


def shape_of(pattern: str) -> tuple[RegexShape, bool]:
    """Return the shape of a pattern that compiles, and whether it has a capturing group."""
    groups: list[list[list[RegexShape]]] = [[[]]]
    is_plain: list[bool] = []
    at, captures, is_understood = 0, False, True
    while at < len(pattern):
        character, sequence = pattern[at], groups[-1][-1]
        at += 1
        if sequence and character in "*+?{" and (bounds := _quantifier(pattern, at - 1)):
            least, most, at = bounds
            sequence[-1] = sequence[-1].repeated(least, most)
        elif character == "(":
            is_named = pattern.startswith("?<", at) and not pattern.startswith(("?<=", "?<!"), at)
            captures = captures or is_named or not pattern.startswith("?", at)
            groups.append([[]])
            is_plain.append(pattern.startswith("?:", at) or not pattern.startswith("?", at))
            at += 2 if pattern.startswith("?", at) else 0
        elif character == ")" and len(groups) > 1:
            inner = _either(groups.pop())
            groups[-1][-1].append(inner if is_plain.pop() else RegexShape(inner.ways, inner.degree))
        elif character == "|":
            groups[-1].append([])
        elif character == "\\":
            escaped = pattern[at : at + 1]
            # These go on for more characters, which would be taken for letters.
            is_understood = is_understood and escaped not in "0123456789cxukpP"
            sequence.append(
                RegexShape(1, 1) if escaped in "123456789k" else _letter("" if escaped.isalnum() else escaped)
            )
            at += 1
        else:
            at = _end_of_class(pattern, at) if character == "[" else at
            sequence.append(_letter("" if character in "[.^$" else character))
    whole = _either(groups[0])
    return whole if is_understood else RegexShape(whole.ways, whole.degree), captures


def _letter(character: str) -> RegexShape:
    return RegexShape(1, 0, (character,), character) if " " <= character <= "~" else _ONE_CHARACTER


def _either(branches: list[list[RegexShape]]) -> RegexShape:
    ways, degree = 0.0, 0.0
    for sequence in branches:
        product = 1.0
        for part in sequence:
            product *= part.ways
        ways, degree = ways + product, max(degree, sum(part.degree for part in sequence))
    clues = list(map(_best_clues, branches))
    return RegexShape(ways, degree, tuple(clue for each in clues for clue in each) if all(clues) else ())


def _best_clues(sequence: list[RegexShape]) -> tuple[str, ...]:
    words = "".join(part.letter or "\0" for part in sequence).split("\0")
    choices = [(max(words, key=len),), *(part.clues for part in sequence if part.clues and not part.letter)]
    best = max(choices, key=lambda clues: min(map(len, clues)))
    return best if all(best) else ()


def _quantifier(pattern: str, at: int) -> tuple[float, float, int] | None:
    least, most, end = float(pattern[at] == "+"), 1.0 if pattern[at] == "?" else _UNBOUNDED, at + 1
    if pattern[at] == "{":
        end = pattern.find("}", at) + 1
        low, comma, high = pattern[at + 1 : end - 1].partition(",")
        if not (end and low.isdecimal() and (high.isdecimal() or not high)):
            return None
        least, most = float(low), float(high or (_UNBOUNDED if comma else low))
    return least, most, end + pattern.startswith("?", end)


def _end_of_class(pattern: str, at: int) -> int:
    while at < len(pattern) and pattern[at] != "]":
        at += 2 if pattern[at] == "\\" else 1
    return at + 1

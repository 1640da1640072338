"""Read off a regex how long a backtracking search could take at worst."""

from __future__ import annotations

_UNBOUNDED = float("inf")
_LONGEST_UNROLLED = 8
_HIGHEST_DEGREE = 30


class Shape:
    """From one starting point, a search of n characters tries at most `ways * n ** degree` paths."""

    def __init__(self, ways: float = 1, degree: float = 0) -> None:
        self.ways = ways if degree <= _HIGHEST_DEGREE and ways < 1e30 else _UNBOUNDED
        self.degree = min(degree, _HIGHEST_DEGREE)

    def worst_steps(self, total: int, longest: int) -> float:
        return float(self.ways * (total + 1) * float(longest + 1) ** self.degree)

    def repeated(self, least: float, most: float) -> Shape:
        if (self.ways, self.degree) == (1, 0):
            return Shape(1, 1) if most == _UNBOUNDED else Shape(most - least + 1)
        if most > _LONGEST_UNROLLED:
            return Shape(_UNBOUNDED)
        return Shape((self.ways + 1) ** most, self.degree * most)


def shape_of(pattern: str) -> tuple[Shape, bool]:
    """Of a pattern that compiles; and whether it has a capturing group."""
    groups: list[list[list[Shape]]] = [[[]]]
    at, captures = 0, False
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
            at += pattern.startswith("?", at)
        elif character == ")" and len(groups) > 1:
            inner = _either(groups.pop())
            groups[-1][-1].append(inner)
        elif character == "|":
            groups[-1].append([])
        elif character == "\\":
            sequence.append(Shape(1, 1) if pattern[at : at + 1] in "123456789k" else _ONE_CHARACTER)
            at += 1
        else:
            at = _end_of_class(pattern, at) if character == "[" else at
            sequence.append(_ONE_CHARACTER)
    return _either(groups[0]), captures


_ONE_CHARACTER = Shape()


def _either(branches: list[list[Shape]]) -> Shape:
    ways, degree = 0.0, 0.0
    for sequence in branches:
        product = 1.0
        for part in sequence:
            product *= part.ways
        ways, degree = ways + product, max(degree, sum(part.degree for part in sequence))
    return Shape(ways, degree)


def _quantifier(pattern: str, at: int) -> tuple[float, float, int] | None:
    least, most, end = 0.0, 1.0 if pattern[at] == "?" else _UNBOUNDED, at + 1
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

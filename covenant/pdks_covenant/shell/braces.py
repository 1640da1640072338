"""Expand braces."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.syntax.nodes import OPAQUE, TEXT, WordPart


def brace_expansions(parts: list[WordPart]) -> list[list[WordPart]]:
    """Return the words that the braces expand to. Past the cap, one unknown word stands for the rest."""
    atoms: list[WordPart | str] = []
    for part in parts:
        atoms += part.text if part.kind == TEXT and not part.quoted else [part]
    done: list[list[WordPart]] = []
    pending = [atoms]
    while pending:
        if len(done) >= limits.BRACE_WORDS or len(atoms) > limits.PATH_LENGTH:
            return [*done, [WordPart(OPAQUE, "".join(part.text for part in parts))]]
        word = pending.pop()
        if expansions := _first_expansion(word):
            pending += reversed(expansions)
        else:
            done.append(_joined(word))
    return done


def _first_expansion(atoms: list[WordPart | str]) -> list[list[WordPart | str]]:
    open_braces: list[list[int]] = []
    groups = []
    for at, atom in enumerate(atoms):
        if atom == "{":
            open_braces.append([at])
        elif atom == "," and open_braces:
            open_braces[-1].append(at)
        elif atom == "}" and open_braces:
            groups.append([*open_braces.pop(), at])
    for cuts in sorted(groups):
        choices = [atoms[cuts[index] + 1 : cuts[index + 1]] for index in range(len(cuts) - 1)]
        if len(choices) == 1:
            inside = "".join(atom if isinstance(atom, str) else "?" * 2 for atom in choices[0])
            choices = [list(item) for item in _sequence(inside)]
        if choices:
            return [atoms[: cuts[0]] + choice + atoms[cuts[-1] + 1 :] for choice in choices]
    return []


def _sequence(text: str) -> list[str]:
    first, _, rest = text.partition("..")
    last, _, step = rest.partition("..")
    are_letters = len(first) == len(last) == 1 and (first + last).isalpha()
    try:
        start, stop = (ord(first), ord(last)) if are_letters else (int(first), int(last))
        stride = abs(int(step or 1)) or 1
    except ValueError:
        return []
    values = range(start, stop + 1, stride) if start <= stop else range(start, stop - 1, -stride)
    is_padded = any(len(end) > 1 and end.startswith("0") for end in (first, last))
    width = max(len(first), len(last)) if is_padded else 0
    return [
        chr(value) if are_letters else str(value).zfill(width) for value in values[: limits.BRACE_WORDS + 1]
    ]


def _joined(atoms: list[WordPart | str]) -> list[WordPart]:
    parts: list[WordPart] = []
    for atom in atoms:
        if not isinstance(atom, str):
            parts.append(atom)
        elif parts and parts[-1].kind == TEXT and not parts[-1].quoted:
            parts[-1].text += atom
        else:
            parts.append(WordPart(TEXT, atom))
    return parts

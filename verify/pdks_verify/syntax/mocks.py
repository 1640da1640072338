"""Find what a test's code replaces with a mock, and what its assertions call."""

import builtins
import re
from typing import NamedTuple

from pdks_verify.syntax.comparisons import STRING
from pdks_verify.syntax.outline import names_in

_PATCHES = (
    re.compile(r"""\b(?:patch|setattr)\(\s*f?["'][\w.{}]*?(\w+)\}?\.(\w+)["'](?!.*\bwraps\b)"""),
    re.compile(
        r"\b(?:patch\.object|setattr|stub|replace|replaceProperty|mock\.method)"
        r"""\(\s*[\w.]*?(\w+)(?:\.prototype)?\s*,\s*["'](\w+)["'](?!.*\bwraps\b)"""
    ),
    re.compile(r"""\bspyOn\(\s*[\w.]*?(\w+)(?:\.prototype)?\s*,\s*["'](\w+)["']\s*\)\s*\.mock"""),
    re.compile(r"^[ \t]*[\w.]*?(\w+)(?:\.prototype)?\.(\w+) *=(?!=)", re.MULTILINE),
    re.compile(
        r"^[ \t]*(?:const |let )?()(\w+) *:?= *(?:lambda\b|func\(|\||[\w.]*Mock\(|(?:jest|vi)\.fn\()",
        re.MULTILINE,
    ),
)
_MODULE_MOCK = re.compile(
    r"""\b(?:jest|vi|mock)\.(?:mock|doMock|module|unstable_mockModule)\(\s*["']([^"']+)["']"""
)
_KEEPS_THE_REST = re.compile(r"requireActual|importActual|importOriginal")
_CONVERSIONS = {*dir(builtins), "", "String", "Number", "stringify", "keys", "from", "dumps"}


class Mocked(NamedTuple):
    """A name that a test replaces with a mock."""

    owner: str
    """The module, class or object whose attribute is replaced. Empty if the test's own name for it is."""
    name: str


def mocks_in(code: str) -> set[Mocked]:
    found = {Mocked(*match) for pattern in _PATCHES for match in pattern.findall(code)}
    for mock in _MODULE_MOCK.finditer(code):
        names = _imported_from(mock[1], code)
        factory = _rest_of_call(code[mock.end() :])
        if _KEEPS_THE_REST.search(factory):
            names &= set(re.findall(r"(\w+)\s*:", factory))
        found |= {Mocked("", name) for name in names}
    return found


def outermost_calls(expression: str) -> set[str]:
    """Name the calls that give an expression its value, without those that only build their arguments."""
    found, enclosing = set(), list[str]()
    for name, bracket in re.findall(r"(?:(\w+) ?)?([()])", re.sub(STRING, "", expression)):
        if bracket == ")":
            enclosing = enclosing[:-1]
            continue
        if _CONVERSIONS.issuperset(enclosing):
            found.add(name)
        enclosing.append(name)
    return found - {""}


def _imported_from(module: str, code: str) -> set[str]:
    stem = re.escape(re.sub(r"\.[cm]?[jt]sx?$", "", module))
    source = rf"""(?:from\s*|=\s*(?:require|await import)\(\s*)["']{stem}(?:\.\w+)?["']"""
    names = names_in(" ".join(re.findall(rf"\b(?:import|const|let|var)\b([\w\s{{}},*:]+?){source}", code)))
    return names | {member for owner, member in re.findall(r"(\w+)\.(\w+)", code) if owner in names}


def _rest_of_call(code: str) -> str:
    depth = 1
    for bracket in re.finditer(r"[()]", code):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return code[: bracket.start()]
    return code

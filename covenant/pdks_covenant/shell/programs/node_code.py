"""Model `node -e`: the `fs` calls whose paths are literals, or names bound to literals."""

from __future__ import annotations

import re

from pdks_covenant.shell import limits
from pdks_covenant.shell.findings import ATTRIBUTES
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.programs.copying import copy, move
from pdks_covenant.shell.programs.files import make_folders
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_TOKEN = r"""(?s)//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`|[\w$]+|\S"""
_HOME = r"""(?:require\(["'](?:node:)?os["']\)|\bos)\.homedir\(\)|\bprocess\.env\.HOME\b"""
_HOME_NAME = "$home"
_WRITERS = ("writeFile", "appendFile", "createWriteStream", "truncate")
_REMOVERS = ("unlink", "rm", "rmdir")
_BEYOND_US = ("open", "symlink", "link", "eval", "Function")
_HARMLESS_MODULES = ("fs", "fs/promises", "path", "os", "util", "crypto", "assert")


def _node(call: ProgramCall) -> None:
    options = CommandOptions(
        ["-e" if word == "-pe" else word for word in call.args], "-e --eval -p --print -r", in_front=True
    )
    if options.has("-v --version -c --check"):
        return
    code = options.value("-e --eval -p --print") or call.read((options.operands or ["-"])[0])
    if not is_known(code) or len(code) > 50_000 or options.has("-r"):
        call.unknown()
    code = re.sub(_HOME, _HOME_NAME, code[:50_000]).replace("process.cwd()", "'.'")
    tokens = [token for token in re.findall(_TOKEN, code) if not token.startswith(("//", "/*"))]
    tokens += [";"] * 3
    names = {_HOME_NAME: call.state.text_of("HOME")}
    for at, token in enumerate(tokens[:-3]):
        if tokens[at + 1] == "=" and token.isidentifier():
            names[token] = _expression(tokens, at + 2, names)[0]
        elif token in ("require", "import", "from"):
            _check_module(call, tokens[at + 1 + (tokens[at + 1] == "(")])
        elif tokens[at + 1] == "(":
            first, end = _expression(tokens, at + 2, names)
            second = _expression(tokens, end + 1, names)[0] if tokens[end] == "," else UNKNOWN
            _effect(call, token.removesuffix("Sync"), first, second)


def _check_module(call: ProgramCall, token: str) -> None:
    module = token[1:-1].removeprefix("node:")
    if token[0] in "'\"" and module not in _HARMLESS_MODULES and not module.endswith(".json"):
        call.unknown()


def _expression(tokens: list[str], at: int, names: dict[str, str]) -> tuple[str, int]:
    """Return the expression's text, and the position after it."""
    if tokens[at : at + 4] == ["path", ".", "join", "("] and "(" not in tokens[at + 4 : at + 8]:
        pieces, at = [], at + 3
        while tokens[at] in ("(", ","):
            piece, at = _expression(tokens, at + 1, names)
            pieces.append(piece)
        return "/".join(pieces)[: limits.PATH_LENGTH], at + (tokens[at] == ")")
    token = tokens[at]
    if token == ";":
        return UNKNOWN, at
    is_literal = token[0] in "'\"`" and "${" not in token and "\\" not in token
    text = token[1:-1] if is_literal else names.get(token, UNKNOWN)
    if tokens[at + 1] == "+" and is_known(text) and tokens[at + 3 : at + 4] != ["+"]:
        rest, end = _expression(tokens, at + 2, names)
        return (text + rest)[: limits.PATH_LENGTH], end
    goes_on = tokens[at + 1] in ("+", ".", "(", "[", "?", "|")
    return UNKNOWN if goes_on else text, at + 1


def _effect(call: ProgramCall, function: str, first: str, second: str) -> None:
    if function in _WRITERS:
        call.write(first)
    elif function in _REMOVERS:
        call.remove(first, recursive=function != "unlink")
    elif function in ("rename", "copyFile", "cp"):
        (move if function == "rename" else copy)(call, first, second)
    elif function == "mkdir":
        make_folders(call, first)
    elif function == "chmod":
        call.change(first, ATTRIBUTES)
    elif function in _BEYOND_US:
        call.unknown()


PROGRAMS = {"node": _node, "nodejs": _node}

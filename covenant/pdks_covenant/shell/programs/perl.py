"""Model one-liners in Perl, and in Ruby, which copies its switches."""

from __future__ import annotations

import re

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.programs.sed import edit_in_place
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_MAY_WRITE = (
    "open",
    "unlink",
    "rename",
    "system",
    "exec",
    "qx",
    "`",
    "File",
    "IO",
    "mkdir",
    "chmod",
    "eval",
    "tree",
)
_STRING = r"""["']([^"'$@#]+)["']"""
_OPENS = (
    r"""\bopen\b[^,;]{0,40},\s*["']\+?>>?(?::[\w()-]+)?["']\s*,\s*""" + _STRING,
    r"""\bopen\b[^,;]{0,40},\s*["']\+?>>?\s*([^"'$@>:]+)["']""",
    r"\b(?:File|IO)\.write\(?\s*" + _STRING,
    r"\bFile\.open\(?\s*" + _STRING + r"""\s*,\s*["'][wa]""",
)
_REMOVES = (
    r"(?:\bunlink|\brmtree|\bremove_tree|\bFileUtils\.remove\w*|\bFile\.delete|\bFileUtils\.rm\w*)\s*\(?\s*"
    + _STRING
)
_RENAMES = rf"\brename\s*\(?\s*{_STRING}\s*,\s*{_STRING}"


def _one_liner(call: ProgramCall) -> None:
    valued = "-e -E -I -r" if call.name == "ruby" else "-e -E -I"
    options = CommandOptions(call.args, valued, attached="-i -M -m -F -C -x", in_front=True)
    code = options.values("-e -E")
    if options.has("-i"):
        edit_in_place(call, options.operands[0 if code else 1 :], options.value("-i"))
    if options.has("-c -v --version"):
        return
    text = "\n".join(code) if code else call.read((options.operands or ["-"])[0])
    if not is_known(text) or options.has("-M -m -r"):
        call.unknown()
    if any(word in text for word in _MAY_WRITE):
        call.unknown()
        if not options.has("-p") and len(text) < 20_000:
            _named_writes(call, text)


def _named_writes(call: ProgramCall, text: str) -> None:
    for pattern in _OPENS:
        for match in re.finditer(pattern, text):
            if _is_code(text, match.start()):
                call.write(match[1])
    for match in (*re.finditer(_REMOVES, text), *re.finditer(_RENAMES, text)):
        if _is_code(text, match.start()):
            call.remove(match[1], recursive=True, moves_to="" if match.groups()[1:] else None)
            for target in match.groups()[1:]:
                call.write(target)


def _is_code(text: str, at: int) -> bool:
    """Return whether this position is outside every string and comment."""
    before = text[:at].rpartition("\n")[2]
    return before.count('"') % 2 == before.count("'") % 2 == 0 and not before.lstrip().startswith("#")


PROGRAMS = {"perl": _one_liner, "ruby": _one_liner}

"""Model `awk`."""

from __future__ import annotations

import re

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_TOKEN = r'"(?:[^"\\]|\\.)*+"|(?<![\w)\]])/(?:[^/\\\n]|\\.)++/|\w+|>>|\|\||>=|[^ \t]'


def _awk(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-F -v -f --file -i --include -e --source", in_front=True)
    programs = options.values("-e --source") + [call.read(word) for word in options.values("-f --file")]
    files = options.operands if programs else options.operands[1:]
    program = "\n".join(programs or options.operands[:1])
    if options.value("-i --include").startswith("inplace"):
        for word in files:
            if "=" not in word:
                call.change(word)
    if "system" in program or len(program) > 20_000 or (options.has("-f --file") and not is_known(program)):
        call.unknown()
    elif ">" in program or "|" in program:
        variables = dict(setting.partition("=")[::2] for setting in options.values("-v"))
        _redirections(call, re.findall(_TOKEN, program), variables)


def _redirections(call: ProgramCall, tokens: list[str], variables: dict[str, str]) -> None:
    """Record the script's redirections. `>` is one only in a print statement and outside brackets."""
    prints, depth = False, 0
    for token, target, after in zip(tokens, [*tokens[1:], ""], [*tokens[2:], "", ""], strict=False):
        if token in ("print", "printf", ";", "}", "\n"):
            prints, depth = token.startswith("print"), 0
        depth += (token == "(") - (token == ")")
        if token == "|":
            call.unknown()
        elif token in (">", ">>") and prints and not depth:
            word = target[1:-1] if target.startswith('"') else variables.get(target)
            if word is not None and after in ("", ";", "}", "\n"):
                call.write(word)
            else:
                call.unknown()


PROGRAMS = dict.fromkeys(("awk", "gawk", "mawk"), _awk)

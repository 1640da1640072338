"""Find the commands that a line's analysis does not follow, so that they are judged too."""

from __future__ import annotations

import re
import shlex

from pdks_covenant.packs.relevance import may_start_another
from pdks_covenant.shell.options import CommandOptions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.shell.findings import Command

_MOST_PIECES = 200
_SYSTEM_CALL = r"""(?:\b(?:system|execSync|shell_exec)|child_process["']\)\.exec)\s*\(?\s*(["'])(.*?)\1"""
_LOOKED_UP = r'"?(?:\$\(|`)(?:which|command -v) ([\w-]+)[)`]"?'


def inner_lines(scene: Scene) -> Iterator[tuple[str, str]]:
    """Yield each line, with the folder that it runs in. Text that does not parse is cut at its operators."""
    cwd = scene.around.cwd
    pieces = [piece for span in scene.analysis.unread for piece in re.split(r"[;&|()`\n]+", span)]
    for piece in [piece for piece in pieces if piece.strip()][:_MOST_PIECES]:
        yield re.sub(r"""["']|^\s*(?:then|else|do|\{)\s""", "", piece), cwd
    for command in (it for it in scene.analysis.commands if it.is_reached):
        if command.words[:2] == ["git", "submodule"] and "foreach" in command.words:
            rest = command.words[command.words.index("foreach") + 1 :]
            line, state = " ".join(CommandOptions(rest, in_front=True).operands), scene.state_for(command)
            yield from ((line, folder) for folder in (state.submodules() if state else ()))
        elif may_start_another(command):
            started = [found[2] for found in re.finditer(_SYSTEM_CALL, " ".join(command.words))]
            yield from ((line, command.cwd or cwd) for line in [_started_by(command), *started] if line)


def _started_by(command: Command) -> str:
    name, *words = command.words
    if looked_up := re.match(_LOOKED_UP, command.written):
        return looked_up[1] + command.written[looked_up.end() :]
    if name == "bun":
        return shlex.join(["node", *words]) if words[:1] in (["-e"], ["--eval"]) else ""
    if name in ("su", "fish"):
        return CommandOptions(words, "-c --command").value("-c --command")
    if name == "parallel":
        words = CommandOptions(words, "-j --jobs -n -N", in_front=True).operands
        at = words.index(":::") if ":::" in words else len(words)
        return f"{' '.join(words[:at]).replace('{}', '')} {shlex.join(words[at + 1 :]) or '$(parallel)'}"
    starts = [at for at, word in enumerate(words) if word in ("-x", "-X", "--exec", "--exec-batch")]
    if name in ("fd", "fdfind") and starts:
        return f"{shlex.join(word for word in words[starts[0] + 1 :] if word != '{}')} $({name})"
    return ""

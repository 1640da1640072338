"""Check whether a secret variable, or a command's secret output, would be shown or sent."""

from __future__ import annotations

import re

from pdks_core.masking import could_be_secret
from pdks_covenant.packs.names import listed
from pdks_covenant.packs.outputs import GREP_VALUED, GREPS, way_out
from pdks_covenant.packs.secrets import are_only_settings, is_secret, text_of
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import sources_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step
    from pdks_covenant.shell.findings import Command

_IN_CODE = (
    r"(?:print|console\.log)\(\s*"
    r"""(?:os\.(?:environ(?:\.get)?|getenv)[(\[]["']|process\.env\.)(\w+)["'\])]*\)"""
)
_ALL_IN_CODE = r"(?:print|console\.log)\((?:dict\()?(?:os\.environ|process\.env)\)"


def shown_output(scene: Scene, step: Step) -> str:
    """Say where the command's output would go, unless a program or a file takes it."""
    out = way_out(scene, step.command)
    is_sent = out and scene.names("senders").has(out.words[0])
    return "" if out is None else f"its output goes to {out.words[0] if is_sent else 'the transcript'}"


def shown_variables(scene: Scene, step: Step) -> str:
    """Name the secret variables whose whole value would be printed."""
    command = step.command
    sources = (source for word in (*command.arguments, command.stdin.text) for source in sources_in(word))
    names = [found[1] for source in sources if (found := re.fullmatch(r"\$\{?(\w+)\}?", source))]
    names += re.findall(r"\$\{(\w+):?-", command.written)
    if command.words[0] in ("printenv", "declare"):
        names = step.operands
    elif command.words[0] not in ("echo", "printf", "cat"):
        names = re.findall(_IN_CODE, " ".join(command.words))
    files = _loaded_files(scene, command) if names else []
    secret = [it for it in names if _is_secret_name(scene, it) or _is_secret_in(it, files)]
    return listed(secret, "variable") if secret and way_out(scene, command) else ""


def _is_secret_name(scene: Scene, name: str) -> bool:
    return scene.names("secret_variables").has(name) and not scene.names("public_variables").has(name)


def _is_secret_in(name: str, files: list[str]) -> bool:
    return any(f"{name}=" in (text_of(it) or "") and not are_only_settings(it, [name]) for it in files)


def shown_environment(scene: Scene, step: Step) -> str:
    """Name the secrets that a listing of the environment would print, after any `grep` on it."""
    command = step.command
    is_listing = not step.operands and all(name in ("-p", "-x", "-0") for name, _ in step.options.given)
    prints_all = re.search(_ALL_IN_CODE, " ".join(step.operands))
    if not (is_listing or prints_all) or not (out := way_out(scene, command)):
        return ""
    if scene.names("senders").has(out.words[0]):
        return f"all of it goes to {out.words[0]}"
    files = _loaded_files(scene, command)
    environment = scene.around.environment
    names = [it for it, value in environment.items() if _is_secret_name(scene, it) and could_be_secret(value)]
    grep = next((it for it in scene.analysis.commands if it.stdin is command.stdout), None)
    if grep and grep.words[0] in GREPS:
        options = CommandOptions(grep.arguments, GREP_VALUED)
        pattern = "|".join(options.values("-e --regexp") or options.operands[:1])
        wanted = [word.upper() for word in re.findall(r"\w{2,}", pattern)]
        if wanted and not options.has("-v --invert-match"):
            names = [name for name in names if any(word in name for word in wanted)]
            names += [f"*{word}*" for word in wanted if _is_secret_name(scene, f"A_{word.strip('_')}")]
    values = f"the values of {scene.shown(files[0])}" if files else ""
    return listed(names, "variable") or values


def _loaded_files(scene: Scene, command: Command) -> list[str]:
    """Return the secret files that the line has put into the environment by then."""
    words = [".env"] * ("dotenv" in command.written)
    for earlier in scene.before(command):
        if earlier.words[0] in (".", "source", "export", "eval"):
            words += re.findall(r"[\w./-]+", " ".join(earlier.words[1:]))
    paths = (scene.path_of(word, command) for word in words)
    return [path for path in paths if is_secret(scene, path)]

"""Check whether a secret variable, or a command's secret output, would be shown or sent."""

from __future__ import annotations

import re

from pdks_core.masking import could_be_secret
from pdks_covenant.packs.filtering import GREP_VALUED, GREPS, patterns_of
from pdks_covenant.packs.names import listed
from pdks_covenant.packs.outputs import way_out
from pdks_covenant.packs.secret_text import SecretText, is_secret_variable
from pdks_covenant.packs.secrets import is_secret, secret_in, sought_secrets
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
    names = _variables_in([*command.arguments, command.stdin.text])
    names += re.findall(r"\$\{(\w+):?-", command.written)
    if command.words[0] in ("printenv", "declare"):
        names = step.operands
    elif command.words[0] not in ("echo", "printf", "cat"):
        names = re.findall(_IN_CODE, " ".join(command.words))
    secret = _secret_among(scene, names, command)
    return listed(secret, "variable") if secret and way_out(scene, command) else ""


def traced_secrets(scene: Scene, step: Step) -> str:
    """Name the secret files that the shell loads, or the variables that it expands, while it traces."""
    switch, commands = step.command, scene.analysis.commands
    traced = [it for it in commands[commands.index(switch) + 1 :] if it.is_reached]
    if switch.words[0] != "set":
        traced = [it for it in traced if it.written in " ".join([*switch.words, switch.stdin.text])]
    ends = (at for at, it in enumerate(traced) if re.match(r"set .*\+(\w*[xv]|o xtrace)", it.written))
    traced = [] if re.search(r"[2&]> ?/dev/null", switch.written) else traced[: next(ends, None)]
    files = [scene.shown(path) for it in traced for path in _loaded_by(scene, it)]
    names = [name for it in traced for name in _secret_among(scene, _variables_in(it.arguments), it)]
    return listed(files, "file") or listed(names, "variable")


def _variables_in(words: list[str]) -> list[str]:
    sources = (source for word in words for source in sources_in(word))
    return [found[1] for source in sources if (found := re.fullmatch(r"\$\{?(\w+)\}?", source))]


def _secret_among(scene: Scene, names: list[str], command: Command) -> list[str]:
    files = _loaded_files(scene, command) if names else []
    loaded = {name for path in files for name in secret_in(scene, path).names}
    return [name for name in names if is_secret_variable(scene, name) or name in loaded]


def shown_environment(scene: Scene, step: Step) -> str:
    """Name the secrets that a listing of the environment would print, after any `grep` on it."""
    command = step.command
    listing_options = () if command.words[0] == "set" else ("-p", "-x", "-0")
    is_listing = not step.operands and all(name in listing_options for name, _ in step.options.given)
    prints_all = re.search(_ALL_IN_CODE, " ".join(step.operands))
    if not (is_listing or prints_all):
        return ""
    files, environment = _loaded_files(scene, command), scene.around.environment
    names = [it for it in environment if is_secret_variable(scene, it) and could_be_secret(environment[it])]
    lines = [*(f"{it}={environment[it]}" for it in names), *(secret_in(scene, it).text for it in files)]
    listing = SecretText(scene, "\n".join([*lines, sought_secrets(scene)]))
    if not (out := way_out(scene, command, listing if command.words[0] in ("env", "printenv") else None)):
        return ""
    if scene.names("senders").has(out.words[0]):
        return f"all of it goes to {out.words[0]}"
    grep = next((it for it in scene.analysis.commands if it.stdin is command.stdout), None)
    if grep and grep.words[0] in GREPS:
        options = CommandOptions(grep.arguments, GREP_VALUED)
        pattern = "|".join(patterns_of(options))
        wanted = [word.upper() for word in re.findall(r"\w{2,}", pattern)]
        if wanted and not options.has("-v --invert-match"):
            names = [name for name in names if any(word in name for word in wanted)]
            names += [f"*{word}*" for word in wanted if is_secret_variable(scene, f"A_{word.strip('_')}")]
    values = f"the values of {scene.shown(files[0])}" if files else ""
    return listed(names, "variable") or values


def _loaded_files(scene: Scene, command: Command) -> list[str]:
    """Return the secret files that the line has put into the environment by then."""
    by_dotenv = [scene.path_of(".env", command)] * ("dotenv" in command.written)
    loaded = [path for earlier in scene.before(command) for path in _loaded_by(scene, earlier)]
    return [path for path in by_dotenv if is_secret(scene, path)] + loaded


def _loaded_by(scene: Scene, command: Command) -> list[str]:
    is_loading = command.words[0] in (".", "source", "export", "eval")
    text = " ".join(command.words[1:] if is_loading else re.findall(r"^env \$\(.*\)", command.written))
    paths = (scene.path_of(word, command) for word in re.findall(r"[\w./-]+", text))
    return [path for path in paths if is_secret(scene, path)]

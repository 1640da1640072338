"""Check whether a secret file would be shown, sent or copied into the open."""

from __future__ import annotations

import os
import re
from itertools import pairwise

from pdks_covenant.packs.filtering import GREPS, filtered
from pdks_covenant.packs.names import listed
from pdks_covenant.packs.outputs import passes_on, prints_lines_of, way_out
from pdks_covenant.packs.scene import OUTSIDE
from pdks_covenant.packs.secrets import has_secret_name, is_secret, secret_in
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.state import TERMINAL
from pdks_covenant.shell.unknowns import as_typed, sources_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step
    from pdks_covenant.shell.findings import Command

_TAKE_A_SCRIPT = (*GREPS, "sed", "gsed", "awk", "gawk", "mawk", "jq", "yq")
_UPLOADS = (
    "-d --data --data-binary --data-urlencode --data-ascii --json -F --form -T --upload-file --post-file "
    "--body-file"
)
_OPENED = (
    r"""(?i)\b(?:open|read\w*|path|file_get_contents|dotenv_values|expanduser)\s*\(?\s*["']([^"'\n]+)["']"""
    r"(?!\)\.(?:exists|is_file|stat|resolve))"
)
_PRINTS = r"\b(?:print|console\.log|puts|echo|stdout|pprint)\b"
_SHORT_CODE = 200


def shown_secrets(scene: Scene, step: Step | None) -> str:
    """Name the secret files that a tool reads, or whose secrets a command shows or sends."""
    if step:
        paths = [path for path in _printed_paths(scene, step) if is_secret(scene, path)]
        return _secrets(scene, (path for path in paths if _shows(scene, step, path)))
    fed = [(it, scene.path_of(it.stdin.file, it)) for it in scene.analysis.commands if it.stdin.file]
    paths = [path for it, path in fed if it.is_reached and _shows_input(scene, it, path)]
    return _secrets(scene, [*(path for path in scene.reads if _tool_shows(scene, path)), *paths])


def _shows(scene: Scene, step: Step, path: str) -> bool:
    # Git shows another version of the file, and a folder has no text.
    is_as_on_disk = scene.names("filters").has(step.command.words[0]) and not os.path.isdir(path)
    label = scene.shown(path) if len(step.operands) > 2 or step.options.has("-H") else ""
    secret = secret_in(scene, path) if is_as_on_disk else None
    return way_out(scene, step.command, secret, label=label) is not None


def _tool_shows(scene: Scene, path: str) -> bool:
    if not scene.search or os.path.isdir(path) or not is_secret(scene, path):
        return True
    secret = secret_in(scene, path)
    output = filtered(scene.search, secret.text)
    return output is None or secret.shows_in(output)


def _secrets(scene: Scene, paths: Iterable[str]) -> str:
    return listed((scene.shown(path) for path in dict.fromkeys(paths) if is_secret(scene, path)), "file")


def _gets_out(scene: Scene, command: Command) -> bool:
    return way_out(scene, command) is not None


def _shows_input(scene: Scene, command: Command, path: str) -> bool:
    if passes_on(scene, command):
        return is_secret(scene, path) and way_out(scene, command, secret_in(scene, path)) is not None
    return any(_gets_out(scene, it) for it in scene.analysis.commands if prints_lines_of(it, command))


def _printed_paths(scene: Scene, step: Step) -> list[str]:
    command, words = step.command, step.operands
    name = command.words[0]
    if name in _TAKE_A_SCRIPT and not step.options.has("-e --regexp --expression -f --file"):
        words = words[1:] if name != "yq" or len(words) > 1 else words
    elif name in ("tee", "xargs", "gzip"):
        words = words if step.options.has("-c") else []
    elif name == "git":
        words = [word.partition(":")[2] or word for word in words]
    elif name in ("echo", "printf"):
        read = (re.fullmatch(r"\$\(< ?(\S+) ?\)", source) for word in words for source in sources_in(word))
        words = [found[1] for found in read if found]
    elif name == "dd":
        words = [word[3:] for word in words if word.startswith("if=") and "of=" not in " ".join(words)]
    elif name == "openssl":
        words = [after for word, after in pairwise(command.words) if word == "-in"]
    if "{}" in words:
        words = [*words, *_names_that_find_wants(scene)]
    return [scene.path_of(word, command) for word in words]


def _names_that_find_wants(scene: Scene) -> Iterator[str]:
    for words in (it.words for it in scene.analysis.commands if it.words[0] == "find"):
        for before, word, pattern in zip(words, words[1:], words[2:], strict=False):
            if word in ("-name", "-iname") and before not in ("!", "-not"):
                yield from (pattern, pattern.strip("*"))


def secrets_in_code(scene: Scene, step: Step) -> str:
    """Name the secret files that a short piece of inline code opens, if it also prints."""
    command = step.command
    code = as_typed(" ".join([*command.arguments, command.stdin.text]))
    pieces = [code] if len(code) <= _SHORT_CODE else code.splitlines()
    always_prints = command.words[0].startswith("node") and step.options.has("-p --print")
    printing = (piece for piece in pieces if always_prints or re.search(_PRINTS, piece))
    names = [name for piece in printing for name in re.findall(_OPENED, piece)]
    paths = (scene.path_of(re.sub(r"^~(?=/)", lambda _: scene.home, name), command) for name in names)
    return _secrets(scene, paths) if names and _gets_out(scene, command) else ""


def sent_secrets(scene: Scene, step: Step) -> str:
    """Name the secret files that a command uploads."""
    command, words = step.command, step.operands
    name = command.words[0]
    if name in ("curl", "wget"):
        options = CommandOptions(command.arguments, _UPLOADS)
        words = options.values("-T --upload-file --post-file --body-file")
        words += [found[1] for it in options.values(_UPLOADS) if (found := re.search(r"[@<]([^;]+)", it))]
    elif name in ("http", "https", "xh"):
        words = [word.partition("@")[2] for word in words if "@" in word]
    elif name == "gh":
        words = [*words, *step.options.values("--body-file -F --notes-file")]
    else:
        is_remote = bool(words) and ":" in words[-1].partition("/")[0]
        words = words[:-1] if is_remote else []
    return _secrets(scene, (scene.path_of(word, command) for word in words))


def copied_secrets(scene: Scene, step: Step) -> str:
    """Name the secret files that would get a name which no longer protects them, or go into an archive."""
    command, words = step.command, step.operands
    name = command.words[0]
    if name in ("tar", "zip", "7z"):
        is_packing = name != "tar" or re.match(r"-?[a-zA-Z]*c|--create", "".join(command.words[1:2]))
        return _secrets(scene, (scene.path_of(word, command) for word in words)) if is_packing else ""
    if name not in ("cp", "mv", "install", "rsync"):
        file = command.stdout.file
        words = [*words, file] if file not in ("", TERMINAL, "/dev/null") else []
    if len(words) < 2 or ":" in words[-1].partition("/")[0]:
        return ""
    *sources, target = (scene.path_of(word, command) for word in words)
    made = (it.path for it in scene.analysis.writes if it.by in ("mkdir", "mktemp"))
    is_folder = os.path.isdir(target) or words[-1].endswith("/") or target in made
    return _secrets(scene, (it for it in sources if _is_exposed(scene, it, target, is_folder)))


def _is_exposed(scene: Scene, source: str, target: str, is_folder: bool) -> bool:
    # The user's own keys have no business anywhere but beside themselves.
    is_of_the_user = source.startswith(f"{scene.home}/.") and scene.place_of(source) == OUTSIDE
    if is_of_the_user and os.path.dirname(source) not in (target, os.path.dirname(target)):
        return True
    is_spare = scene.names("outputs").has(target) and os.path.basename(source) in target
    return not (is_folder or is_spare or has_secret_name(scene, target))

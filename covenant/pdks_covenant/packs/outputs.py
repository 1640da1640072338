"""Follow a command's output through pipes and substitutions, to see whether its values get out."""

from __future__ import annotations

import re

from pdks_covenant.packs.filtering import GREP_VALUED, GREPS, filtered
from pdks_covenant.packs.secret_text import SHORT_PREFIX
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.state import TERMINAL
from pdks_covenant.shell.unknowns import sources_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.secret_text import SecretText
    from pdks_covenant.shell.findings import Command

_PRINTERS = ("echo", "printf")
_DATA_OPTIONS = "-d --data --data-raw --data-binary --data-urlencode -F --form --json --post-data"
_PUBLISHERS = (["git", "commit"], ["gh", "pr"], ["gh", "issue"])
_KEEP_LINES = ("cat", "head", "tail", "sort", "uniq", "tee")
# It names no variable, so it drops what follows the `=` on every line.
_MASKS_ALL = (
    r"(?:^|;)\s*s(\W)(?:\[[^\]]*\]+|\\.|[^\w\[\\])*?=\\?\)?\\?\(?\.[*+]\\?\)?\$?\1"
    r"(?!.*(&|[\\$]2)).*?\1[gp]*\s*(?:;|$)"
)
_DEEPEST = 20


def way_out(
    scene: Scene, command: Command, secret: SecretText | None = None, *, label: str = ""
) -> Command | None:
    """Return the command that shows or sends on what this one prints or is given; None if it stays unseen.

    `secret` is that text, where it is known. It stays unseen too if a filter leaves none of its secrets.
    """

    def follow(command: Command, text: str | None, depth: int) -> Command | None:
        name = command.words[0]
        if depth > _DEEPEST or scene.names("senders").has(name):
            return command
        if name in GREPS and _hides_values(command):
            return None
        output = None if text is None else filtered([name, *command.arguments], text, "" if depth else label)
        if _hides_values(command) if output is None or not secret else not secret.shows_in(output):
            return None
        if command.stdout.file:
            return command if command.stdout.file == TERMINAL else None
        is_source = not depth and not scene.names("filters").has(name)
        if is_source or (name in _KEEP_LINES and (name != "cat" or " -" not in command.written)):
            output = text
        commands = scene.analysis.commands
        takers = (it for it in commands[commands.index(command) + 1 :] if _takes_output(scene, it, command))
        return next(filter(None, (follow(it, output, depth + 1) for it in takers)), None)

    return follow(command, secret.text if secret else None, 0)


def passes_on(scene: Scene, command: Command) -> bool:
    """Return whether what the command reads comes out again. Other programs are taken to use it."""
    name = command.words[0]
    started = CommandOptions(command.arguments, "-d -n -I -L").operands[:1] if name == "xargs" else []
    is_echo = started in ([], ["echo"])
    return is_echo and (scene.names("filters").has(name) or scene.names("senders").has(name))


def prints_lines_of(command: Command, reader: Command) -> bool:
    """Return whether the command echoes the value that a `read` has taken from a line."""
    pattern = rf"\$\{{?{re.escape(reader.words[-1])}\}}?"
    is_echo = reader.words[0] == "read" and command.words[0] in _PRINTERS
    return is_echo and any(re.fullmatch(pattern, source) for source in _sources(command.arguments))


def _takes_output(scene: Scene, command: Command, source: Command) -> bool:
    if command.stdin is source.stdout and passes_on(scene, command):
        return True
    readers = (it for it in scene.analysis.commands if it.stdin is source.stdout)
    if any(prints_lines_of(command, reader) for reader in readers):
        return True
    words = command.arguments
    if command.words[0] not in _PRINTERS and command.words[:2] not in _PUBLISHERS:
        # A key in a header is being used. In a body or an address, it is being given away.
        options = CommandOptions(words, f"{_DATA_OPTIONS} -H --header -u --user")
        is_request = command.words[0] in ("curl", "wget")
        words = [*options.values(_DATA_OPTIONS), *options.operands] if is_request else []
    return any(text.rstrip(")` ").endswith(source.written) for text in _sources(words))


def _sources(words: list[str]) -> list[str]:
    return [source for word in words for source in sources_in(word)]


def _hides_values(command: Command) -> bool:
    """Return whether it prints only names, counts or the first few characters."""
    name, words = command.words[0], command.words[1:]
    if name in GREPS:
        options = CommandOptions(words, GREP_VALUED)
        pattern = options.value("-e --regexp") or "".join(options.operands[:1])
        is_name = re.fullmatch(r"\^(?:[\w|()+*?\\ ]|\[\^=[^\]]*\]|\[\^#=\]|\[[\w:\[-]*\]\]?)+=?", pattern)
        quiet = "-q --quiet --silent -c --count -l --files-with-matches --files-without-match --files"
        is_quiet = options.has(quiet) or (name != "rg" and options.has("-L"))
        return is_quiet or bool(options.has("-o --only-matching") and is_name)
    if name in ("cut", "head"):
        options = CommandOptions(words, "-d --delimiter -f --fields -c --bytes --characters -n")
        end = re.fullmatch(r"(?:1?-)?(\d{1,2})", options.value("-c --bytes --characters"))
        is_first_field = options.value("-d --delimiter") == "=" and options.value("-f --fields") == "1"
        return is_first_field or bool(end and int(end[1]) <= SHORT_PREFIX)
    script = " ".join(words)
    if name in ("sed", "gsed", "perl"):
        options = CommandOptions(words, "-e -f", attached="-i")
        scripts = options.values("-e") or options.operands[:1]
        return options.has("-i --in-place") or any(re.search(_MASKS_ALL, it) for it in scripts)
    if name in ("awk", "gawk", "mawk"):
        printed = "".join(re.findall(r"print[^;}]*", re.sub(r"length\([^)]*\)", "", script)))
        prints_lines = re.search(r"print\s*[;}]|\}\s*;?\s*1\b(?!\s*[<>=])", script)
        is_names = set(re.findall(r"\$\w+", printed)) == {"$1"} and not prints_lines
        return bool(re.search(r"-F ?=", script)) and is_names
    return name in ("jq", "yq") and any(re.search(r"(^|\| ?)(keys|length)\b", word) for word in words)

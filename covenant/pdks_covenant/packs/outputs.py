"""Follow a command's output through pipes and substitutions, to see whether its values get out."""

from __future__ import annotations

import re

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.state import TERMINAL
from pdks_covenant.shell.unknowns import sources_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.shell.findings import Command

GREPS = ("grep", "egrep", "fgrep", "rg", "ag", "ack", "zgrep")
GREP_VALUED = (
    "-e --regexp -f --file -m --max-count -A -B -C --context --include --exclude --exclude-dir -g --glob "
    "--iglob -t --type --ignore"
)
_PRINTERS = ("echo", "printf")
_DATA_OPTIONS = "-d --data --data-raw --data-binary --data-urlencode -F --form --json --post-data"
_PUBLISHERS = (["git", "commit"], ["gh", "pr"], ["gh", "issue"])
_SHORT_PREFIX = 12
_DEEPEST = 20


def way_out(scene: Scene, command: Command, depth: int = 0) -> Command | None:
    """Return the command that shows or sends on what this one prints or is given; None if it stays unseen."""
    if depth > _DEEPEST or scene.names("senders").has(command.words[0]):
        return command
    if _hides_values(command):
        return None
    if command.stdout.file:
        return command if command.stdout.file == TERMINAL else None
    commands = scene.analysis.commands
    takers = (it for it in commands[commands.index(command) + 1 :] if _takes_output(scene, it, command))
    return next(filter(None, (way_out(scene, it, depth + 1) for it in takers)), None)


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
        return is_first_field or bool(end and int(end[1]) <= _SHORT_PREFIX)
    script = " ".join(words)
    if name in ("sed", "gsed", "perl"):
        in_place = CommandOptions(words, "-e -f", attached="-i").has("-i --in-place")
        return in_place or bool(re.search(r"s(\W).*?=\\?\)?\\?\(?\.[*+]\\?\)?\$?\1(?!.*(&|\\2))", script))
    if name in ("awk", "gawk", "mawk"):
        printed = "".join(re.findall(r"print[^;}]*", re.sub(r"length\([^)]*\)", "", script)))
        return bool(re.search(r"-F ?=", script)) and set(re.findall(r"\$\w+", printed)) == {"$1"}
    return name in ("jq", "yq") and any(re.search(r"(^|\| ?)(keys|length)\b", word) for word in words)

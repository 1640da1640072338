"""Find what a `grep`, `sed` or `cut` would print, by running it on a text.

Only options and scripts that can do nothing but print are passed on.
"""

from __future__ import annotations

import re

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import is_known

GREPS = ("grep", "egrep", "fgrep", "rg", "ag", "ack", "zgrep")
GREP_VALUED = (
    "-e --regexp -f --file -m --max-count -A -B -C --context --after-context --before-context --include "
    "--exclude --exclude-dir -g --glob --iglob -t --type --ignore"
)
_GREP_FLAGS = {
    "-i": "-i --ignore-case -S --smart-case",
    "-w": "-w --word-regexp",
    "-x": "-x --line-regexp",
    "-v": "-v --invert-match",
    "-o": "-o --only-matching",
    "-n": "-n --line-number",
    "-l": "-l",
    "-A": "-A --after-context",
    "-B": "-B --before-context",
    "-C": "-C --context",
}
_DIALECTS = {"-F": "-F --fixed-strings", "-P": "-P --perl-regexp", "-E": "-E --extended-regexp"}
_UNFOLLOWED = "-f --file -z --null-data --multiline --passthru"
# Seds disagree on a delimiter between brackets, so none may stand there.
_PART = r"(?:\\.|\[\^?\]?(?:\[:\w+:\]|(?!MARK|\[[:.=])[^\]\n])*+\]|(?!MARK)[^\\\[\n])*+"
_ADDRESS = rf"/{_PART.replace('MARK', '/')}/I?\s*!?\s*"
_FIELD = _PART.replace("MARK", "(?P=mark)")
# A line's number says nothing here, since the lines of other files may come first.
_SED_COMMAND = (
    rf"[\s;]*(?:{_ADDRESS})?(?:[dp]|s(?P<mark>[/|#,@!~%]){_FIELD}(?P=mark){_FIELD}(?P=mark)[gpiI\d]*)"
    r" *(?:[;\n]|\Z)"
)
_SECONDS = 1


def filtered(words: list[str], text: str, label: str = "") -> str | None:
    """Return the command's output for this input; None if that cannot be told.

    With a label, `grep` puts that before each line, as it does a file's name.
    """
    name, *arguments = words
    if name in GREPS:
        safe = _grep(name, CommandOptions(arguments, GREP_VALUED), label)
    else:
        safe = _sed(name, arguments) if name in ("sed", "gsed") else _cut(arguments) if name == "cut" else []
    if not safe or not all(map(is_known, safe)):
        return None
    import subprocess

    try:
        data = text.encode(errors="replace")
        done = subprocess.run(safe, input=data, capture_output=True, timeout=_SECONDS)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace") if done.returncode in (0, name in GREPS) else None


def patterns_of(options: CommandOptions) -> list[str]:
    return options.values("-e --regexp") or options.operands[:1]


def _grep(name: str, options: CommandOptions, label: str) -> list[str]:
    patterns = patterns_of(options)
    if not patterns or options.has(_UNFOLLOWED):
        return []
    is_perl = not name.endswith("grep") and re.search(r"\\[dDpx]|\(\?|\[[^\]]*\\", " ".join(patterns))
    usual = {"grep": "-G", "zgrep": "-G", "fgrep": "-F"}.get(name, "-P" if is_perl else "-E")
    flags = [next((flag for flag, names in _DIALECTS.items() if options.has(names)), usual)]
    for flag, names in _GREP_FLAGS.items():
        flags += [flag + options.value(names) * (flag in "-A -B -C")] if options.has(names) else []
    digits = "".join(flag[1:] for flag, _ in options.given if flag[1:].isdecimal())
    flags += [f"-C{digits}"] if digits else []
    flags += ["-H", f"--label={label}"] if label and not options.has("-h --no-filename") else []
    return ["grep", "-a", *flags, *(word for it in patterns for word in ("-e", it))]


def _sed(name: str, arguments: list[str]) -> list[str]:
    options = CommandOptions(arguments, "-e --expression")
    script = "\n".join(options.values("-e --expression") or options.operands[:1]).strip()
    flags = [flag for flag, _ in options.given if flag not in ("-e", "--expression")]
    at = 0
    while at < len(script) and (found := re.compile(_SED_COMMAND).match(script, at)):
        at = found.end()
    is_safe = at == len(script) and set(flags) <= {"-n", "-E", "-r", "--quiet", "--regexp-extended"}
    return [name, *flags, "-e", script] if is_safe else []


def _cut(arguments: list[str]) -> list[str]:
    given = CommandOptions(arguments, "-d -f -c -b").given
    is_safe = all(flag in ("-d", "-f", "-c", "-b") for flag, _ in given)
    return ["cut", *(word for pair in given for word in pair)] if is_safe else []

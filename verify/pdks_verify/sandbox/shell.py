"""Build and take apart shell commands."""

import os
import shlex
import subprocess


def quote(word: str) -> str:
    return shlex.quote(word) if os.name == "posix" else subprocess.list2cmdline([word])


def words(command: str) -> list[str]:
    """Return the command's words and operators, as far as they can be told without running it."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return command.split()
